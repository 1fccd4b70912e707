"""The work that scoring some documents takes, with every repeated piece of it listed once.

Which clauses match a document never depends on the numbers being swept, so it is settled here.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ranktune.index.postings import Ordinals
from ranktune.tuning.kernel.native import entry, inner, ints
from ranktune.tuning.kernel.nodes import kind_at, matches, seek
from ranktune.tuning.kernel.program import Tables

UNMATCHED, MATCHED, WANTED = -3, -2, -1


class Tape(NamedTuple):
    words: NDArray[np.int32]
    """Instructions. Each is its node, then for a leaf the shard and the kind, and for a branch
    the number of matching children and, for each, its instruction and its link."""
    offsets: NDArray[np.int32]
    """Where each instruction starts in `words`."""
    steps: NDArray[np.int32]
    """Each document's instructions, children first."""
    step_starts: NDArray[np.int32]
    results: NDArray[np.int32]
    """By document and tree: the last instruction. Documents with equal statistics share it."""


class _Space(NamedTuple):
    cursors: NDArray[np.int64]
    states: NDArray[np.int32]
    """By node, for the document in hand: one of the three states, or its instruction."""
    hashed: NDArray[np.int32]


def trace(tables: Tables, docs: Ordinals) -> Tape:
    """The documents are ascending, and all match."""
    nodes = tables.nodes
    most = int(np.where(nodes["is_leaf"], np.minimum(nodes["size"], len(docs)), len(docs)).sum())
    children = int((nodes["must"] + nodes["should"]).sum())
    operands = children * len(docs)
    tape = Tape(
        words=np.empty(3 * most + 2 * operands + 3, dtype=np.int32),
        offsets=np.zeros(most + 1, dtype=np.int32),
        steps=np.empty(most, dtype=np.int32),
        step_starts=np.zeros(len(docs) + 1, dtype=np.int32),
        results=np.empty((len(docs), len(tables.roots)), dtype=np.int32),
    )
    space = _Space(
        cursors=np.zeros(len(nodes), dtype=np.int64),
        states=np.empty(len(nodes), dtype=np.int32),
        hashed=np.full(2 << most.bit_length(), -1, dtype=np.int32),
    )
    count = _trace(tables, docs, space, tape)
    return tape._replace(
        words=tape.words[: tape.offsets[count]].copy(),
        offsets=tape.offsets[:count].copy(),
        steps=tape.steps[: tape.step_starts[-1]].copy(),
    )


@entry
def _trace(tables: Tables, docs: Ordinals, space: _Space, tape: Tape) -> int:
    count = steps = shard = 0
    for place in range(len(docs)):
        while docs[place] >= tables.shard_starts[shard + 1]:
            shard += 1
        _match(tables, docs[place], space)
        _want(tables, space)
        for node in range(len(tables.nodes)):
            if space.states[node] == WANTED:
                end = _write(tables, space, tape, (node, shard), tape.offsets[count])
                tape.offsets[count + 1] = end
                instruction = _first_like(space, tape, count)
                count += instruction == count
                space.states[node] = tape.steps[steps] = instruction
                steps += 1
        tape.step_starts[place + 1] = steps
        for tree in range(len(tables.roots)):
            tape.results[place, tree] = space.states[tables.roots[tree, 0]]
    return count


@inner
def _match(tables: Tables, doc: int, space: _Space) -> None:
    for node in range(len(tables.nodes)):
        row = tables.nodes[node]
        if row.is_leaf:
            space.cursors[node] = at = seek(row.docs, space.cursors[node], row.size, doc)
            found = at < row.size and ints(row.docs)[at] == doc
        else:
            required = optional = forbidden = 0
            arity = row.must + row.should
            for edge in range(arity + row.filter + row.must_not):
                if space.states[tables.edges[row.edges + edge, 0]] == UNMATCHED:
                    continue
                if edge >= arity + row.filter:
                    forbidden += 1
                elif row.must <= edge < arity:
                    optional += 1
                else:
                    required += 1
            found = matches(row, required, optional, forbidden)
        space.states[node] = MATCHED if found else UNMATCHED


@inner
def _want(tables: Tables, space: _Space) -> None:
    """Mark the matching nodes that add to a score."""
    for tree in range(len(tables.roots)):
        space.states[tables.roots[tree, 0]] = WANTED
    for node in range(len(tables.nodes) - 1, -1, -1):
        row = tables.nodes[node]
        if space.states[node] == WANTED:
            for edge in range(row.edges, row.edges + row.must + row.should):
                if space.states[tables.edges[edge, 0]] == MATCHED:
                    space.states[tables.edges[edge, 0]] = WANTED


@inner
def _write(tables: Tables, space: _Space, tape: Tape, place: tuple[int, int], start: int) -> int:
    node, shard = place
    row = tables.nodes[node]
    tape.words[start] = node
    if row.is_leaf:
        tape.words[start + 1] = shard
        tape.words[start + 2] = kind_at(row, space.cursors[node])
        return start + 3
    end = start + 2
    for edge in range(row.edges, row.edges + row.must + row.should):
        if space.states[tables.edges[edge, 0]] >= 0:
            tape.words[end] = space.states[tables.edges[edge, 0]]
            tape.words[end + 1] = tables.edges[edge, 1]
            end += 2
    tape.words[start + 1] = (end - start - 2) // 2
    return end


@inner
def _first_like(space: _Space, tape: Tape, new: int) -> int:
    """An earlier instruction with the same words, or else the new one."""
    start, size = tape.offsets[new], tape.offsets[new + 1] - tape.offsets[new]
    code = 0
    for i in range(size):
        code = ((code ^ tape.words[start + i]) * 0x9E3779B1) & 0xFFFFFFFF
        code ^= code >> 15
    while True:
        code &= len(space.hashed) - 1
        old = int(space.hashed[code])
        if old < 0:
            space.hashed[code] = new
            return new
        same = 0
        while same < size and tape.words[tape.offsets[old] + same] == tape.words[start + same]:
            same += 1
        if same == size:
            return old
        code += 1
