"""How kernel code is compiled, and how it reaches memory and routines by address.

Addresses let one compiled kernel call any similarity, a plug-in's too, and read postings where they
lie. The Python objects that own the memory outlive every call that is given their addresses.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

# Division by zero has to give infinity, as on the engine, and without reference counts a call
# costs no atomic operations. No fast-math: it would change the bits.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
VECTOR = 16
"""Lanes come in multiples of this, so that no loop has a scalar tail."""

COPIED = 8
"""The doubles that `copy_lanes` moves: one cache line."""

RUN = 64
"""The integers that are compared at once."""

SOURCES = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()


def rename_for_cache(function: Callable[..., Any], *texts: str) -> None:
    """numba's cache watches only a function's own file, so name it after all that it compiles."""
    digest = hashlib.sha256("".join((SOURCES, *texts)).encode()).hexdigest()
    function.__qualname__ = f"{function.__name__}_{digest[:16]}"


def entry(function: Function) -> Function:
    """Compile a function that Python's threads call."""
    rename_for_cache(function)
    return cast(Function, numba.njit(cache=True, nogil=True, **OPTIONS)(function))


def shared(function: Function, inline: bool = False) -> Function:
    """Compile, once, a function that only the kernel calls."""
    options: dict[str, Any] = {**OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=inline, **options)(function))


def inner(function: Function) -> Function:
    """The same, but copied into each caller, which spares passing its tables."""
    return shared(function, inline=True)


def aligned(size: int, dtype: type) -> NDArray[Any]:
    """A vector that straddles two cache lines takes twice as long to store."""
    room: NDArray[Any] = np.empty(size + VECTOR, dtype=dtype)
    return room[-room.ctypes.data % 64 // room.itemsize :][:size]


def _pointer_to(element: Any) -> Any:
    def pointer(typing_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

        return types.CPointer(element)(types.int64), generate

    return intrinsic(pointer)


doubles = _pointer_to(types.float64)
singles = _pointer_to(types.float32)
longs = _pointer_to(types.int64)
ints = _pointer_to(types.int32)
shorts = _pointer_to(types.uint16)

ROUTINE_ARGUMENTS = 9
ROUTINE = types.void(*[types.int64] * ROUTINE_ARGUMENTS)


def _call(typing_context: Any, address: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        shape = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * ROUTINE_ARGUMENTS)
        routine = builder.inttoptr(arguments[0], shape.as_pointer())
        builder.call(
            routine, [builder.extract_value(arguments[1], i) for i in range(ROUTINE_ARGUMENTS)]
        )

    return types.void(types.int64, types.UniTuple(types.int64, ROUTINE_ARGUMENTS)), generate


def _address_of(typing_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.ptrtoint(data, ir.IntType(64))

    return types.int64(array), generate


def _lanes_at(builder: Any, address: Any, count: int) -> Any:
    return builder.inttoptr(address, ir.VectorType(ir.DoubleType(), count).as_pointer())


def _copy_lanes(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, origin = (_lanes_at(builder, address, COPIED) for address in arguments)
        builder.store(builder.load(origin, align=8), to, align=8)

    return types.void(types.int64, types.int64), generate


def _add_row(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = [_lanes_at(builder, address, VECTOR) for address in arguments]
        builder.store(builder.fadd(*(builder.load(row, align=8) for row in rows)), rows[0], align=8)

    return types.void(types.int64, types.int64), generate


def _not_below(typing_context: Any, row: Any, floors: Any) -> Any:
    """A bit for each lane of the row that is not below its floor."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = (builder.load(_lanes_at(builder, at, VECTOR), align=8) for at in arguments)
        bits = builder.bitcast(builder.fcmp_unordered(">=", *rows), ir.IntType(VECTOR))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(types.int64, types.int64), generate


def _run_not_below(bits: int) -> Any:
    """Gives a bit for each of RUN unsigned integers of this size."""

    def compare(typing_context: Any, address: Any, least: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector, index = ir.VectorType(ir.IntType(bits), RUN), ir.IntType(32)
            own = builder.load(builder.inttoptr(arguments[0], vector.as_pointer()), align=1)
            bar = builder.trunc(arguments[1], vector.element)
            bars = builder.insert_element(vector(None), bar, index(0))
            bars = builder.shuffle_vector(bars, bars, ir.VectorType(index, RUN)(None))
            return builder.bitcast(builder.icmp_unsigned(">=", own, bars), ir.IntType(RUN))

        return types.uint64(types.int64, types.int64), generate

    return intrinsic(compare)


def _lowest_bit(typing_context: Any, word: Any) -> Any:
    """64 where no bit is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate


copy_lanes: Any = intrinsic(_copy_lanes)
add_row: Any = intrinsic(_add_row)
not_below: Any = intrinsic(_not_below)
bytes_not_below, ints_not_below = _run_not_below(8), _run_not_below(32)
lowest_bit: Any = intrinsic(_lowest_bit)
call: Any = intrinsic(_call)
address_of: Any = intrinsic(_address_of)
