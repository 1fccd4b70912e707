"""Runs a document's instructions across one tile's lanes, and remembers what it has worked out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.tuning.kernel.lanes import OWN, Lanes
from ranktune.tuning.kernel.native import (
    COPIED,
    address_of,
    aligned,
    call,
    copy_lanes,
    doubles,
    entry,
    inner,
    ints,
)
from ranktune.tuning.kernel.nodes import score_leaf, slot_address
from ranktune.tuning.kernel.program import Tables
from ranktune.tuning.kernel.tape import Tape

ARENA = 1 << 16
"""Doubles kept before starting afresh: about what a core's second-level cache holds."""
EPOCH, USED, WIDTH = range(3)


class Machine(NamedTuple):
    tables: Tables
    tape: Tape
    state: NDArray[np.int64]
    memory: NDArray[np.int64]
    """By instruction: the epoch in which it last ran, and the address of its result."""
    arena: NDArray[np.float64]
    spare: NDArray[np.float64]
    """One row to work in, and one for each child whose lanes are not its parent's."""
    zeros: NDArray[np.float32]
    children: NDArray[np.int64]


def build_machine(tables: Tables, tape: Tape, width: int) -> Machine:
    """`width` is the most lanes that a tile has."""
    arity = int((tables.nodes["must"] + tables.nodes["should"]).max()) + 1
    width += COPIED  # The last copy into a row may run past its end.
    return Machine(
        tables,
        tape,
        state=np.array([0, 0, width]),
        memory=np.zeros((len(tape.offsets), 2), dtype=np.int64),
        arena=aligned(ARENA + len(tables.nodes) * width, np.float64),
        spare=aligned((arity + 1) * width, np.float64),
        zeros=np.zeros(width, dtype=np.float32),
        children=np.empty(arity, dtype=np.int64),
    )


@inner
def forget(machine: Machine) -> None:
    """Call before each tile."""
    machine.state[EPOCH] += 1
    machine.state[USED] = 0


@inner
def run(machine: Machine, lanes: Lanes, tile: int, doc: int, tree: int) -> int:
    """The address of a document's scores under each setting, good until the next call."""
    tape, memory, state = machine.tape, machine.memory, machine.state
    result = tape.results[doc, tree]
    if memory[result, 0] != state[EPOCH]:
        if state[USED] > ARENA:
            forget(machine)
        for step in range(tape.step_starts[doc], tape.step_starts[doc + 1]):
            instruction = tape.steps[step]
            if memory[instruction, 0] != state[EPOCH]:
                _execute(machine, lanes, tile, instruction)
    link = machine.tables.roots[tree, 1]
    return _widen(lanes, link, tile, memory[result, 1], address_of(machine.spare))


@inner
def _execute(machine: Machine, lanes: Lanes, tile: int, instruction: int) -> None:
    words, at = machine.tape.words, machine.tape.offsets[instruction]
    row = machine.tables.nodes[words[at]]
    start = lanes.starts[row.scope, tile]
    count = lanes.starts[row.scope, tile + 1] - start
    out, spare = address_of(machine.arena) + 8 * machine.state[USED], address_of(machine.spare)
    machine.state[USED] += count
    machine.memory[instruction, 0], machine.memory[instruction, 1] = machine.state[EPOCH], out
    if row.is_leaf:
        posting = (np.int64(words[at]), np.int64(words[at + 1]), np.int64(words[at + 2]))
        score_leaf(machine.tables, lanes, posting, start, count, out, spare)  # type: ignore[arg-type]
        return
    machine.children[0] = spare
    for child in range(words[at + 1]):
        scores, link = machine.memory[words[at + 2 + 2 * child], 1], words[at + 3 + 2 * child]
        room = spare + 8 * (child + 1) * machine.state[WIDTH]
        machine.children[child] = _widen(lanes, link, tile, scores, room)
    call(
        row.routine,
        (
            out,
            count,
            address_of(machine.children),
            np.int64(words[at + 1]),
            row.must + row.should,
            address_of(machine.zeros),
            slot_address(lanes, OWN, row.first, start),
            slot_address(lanes, OWN, row.second, start),
            spare,
        ),
    )


@inner
def _widen(lanes: Lanes, link: int, tile: int, scores: int, room: int) -> int:
    """A child's scores in its parent's lanes."""
    first, last = lanes.links[link, tile], lanes.links[link, tile + 1]
    copies = ints(address_of(lanes.copies))
    for i in range(first, last):
        copy_lanes(room + 8 * copies[2 * i], scores + 8 * copies[2 * i + 1])
    return room if first < last else scores


@entry
def score_all(machine: Machine, lanes: Lanes, out: NDArray[np.float64]) -> None:
    """Fill a table by tree and document, for the first setting."""
    forget(machine)
    for doc in range(out.shape[1]):
        for tree in range(out.shape[0]):
            out[tree, doc] = doubles(run(machine, lanes, 0, doc, tree))[0]
