"""Searches whose Painless aggregation packs every match into a few bytes, with no fetch phase."""

import numpy as np
from numpy.typing import NDArray
from pybase64 import b64decode

from ranktune.engine.bodies import Json

PACKED = ("aggregations",)
MOST_WORDS = 500_000
"""The most that one search keeps on the engine's heap: 4 MB of eight-byte words."""

PART_BYTES = 1 << 16
"""The JVM keeps an array of half a megabyte or more outside its young generation. Such garbage
fills the heap between collections, and trips the circuit breaker for all the node's users."""

_START = "state.parts = []; state.bytes = new byte[1024]; state.used = new int[1];"
_APPEND = f"""
void append(Map state, long word) {{
  byte[] bytes = state.bytes; int[] used = state.used; int at = used[0];
  if (at == bytes.length) {{
    state.parts.add(bytes);
    bytes = new byte[at < {PART_BYTES} ? 2 * at : at]; state.bytes = bytes; at = 0;
  }}
  bytes[at] = (byte) word; bytes[at + 1] = (byte) (word >> 8);
  bytes[at + 2] = (byte) (word >> 16); bytes[at + 3] = (byte) (word >> 24);
  bytes[at + 4] = (byte) (word >> 32); bytes[at + 5] = (byte) (word >> 40);
  bytes[at + 6] = (byte) (word >> 48); bytes[at + 7] = (byte) (word >> 56);
  used[0] = at + 8;
}}
"""
_FINISH = """
if (state.last != null) { long[] last = state.last; append(state, last[0]); }
int[] used = state.used; byte[] rest = new byte[used[0]];
System.arraycopy(state.bytes, 0, rest, 0, used[0]);
state.parts.add(rest);
return state.parts;
"""
_SCORES = """
long number = doc['_seq_no'].value;
append(state, number << 32 | Float.floatToIntBits((float) _score) & 0xffffffffL);
"""
# A script cannot see document numbers, but it meets a segment's documents in order, and `doc` is
# a new object in each segment (wrapped, as the engine would walk a bare map in the state and fail).
# The words are the first and last of each run of sequence numbers.
_RUNS = f"""
long number = doc['_seq_no'].value; long[] last = state.last;
Optional segment = state.segment; boolean newSegment = segment == null || segment.get() !== doc;
if (newSegment || number != last[0] + 1) {{
  if (last == null) {{ last = new long[1]; state.last = last; }} else {{ append(state, last[0]); }}
  append(state, newSegment ? ~number : number);
  state.segment = Optional.of(doc);
  if (state.parts.size() > {8 * MOST_WORDS // PART_BYTES}) {{
    throw new IllegalStateException('too many runs');
  }}
}}
last[0] = number;
"""


def scores_search(query: Json) -> Json:
    return _search(query, _SCORES)


def unpack_scores(answer: Json) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
    """The low half of each match's sequence number, and its score."""
    halves = _words(answer).view("<u4")
    return halves[1::2], halves[::2].view("<f4")


def order_search() -> Json:
    return _search({"match_all": {}}, _RUNS)


def unpack_segments(answer: Json) -> list[NDArray[np.int64]]:
    """Each segment's sequence numbers in index order. The segments come in any order."""
    firsts, lasts = _words(answer).reshape(-1, 2).T
    opens_segment = firsts < 0
    firsts = np.where(opens_segment, ~firsts, firsts)
    sizes = lasts - firsts + 1
    starts = np.cumsum(sizes) - sizes
    numbers = np.repeat(firsts - starts, sizes) + np.arange(sizes.sum())
    return np.split(numbers, starts[opens_segment])[1:]


def _search(query: Json, each_match: str) -> Json:
    scripts = {
        "init_script": _START,
        "map_script": _APPEND + each_match,
        "combine_script": _APPEND + _FINISH,
        "reduce_script": "states",
    }
    return {"size": 0, "query": query, "aggs": {"packed": {"scripted_metric": scripts}}}


def _words(answer: Json) -> NDArray[np.int64]:
    states = answer.get("aggregations", {}).get("packed", {}).get("value") or []
    parts = (b64decode(part, validate=True) for state in states for part in state or ())
    return np.frombuffer(b"".join(parts), dtype="<i8")
