"""The trials of a sweep on the engine, saved one by one so that `--resume` can skip them."""

import hashlib
from contextlib import suppress

import orjson

from ranktune.api.session.session import Session
from ranktune.progress import say
from ranktune.scoring.values import Setting
from ranktune.storage import cache_directory, write_file

FORMAT = 1
Trial = dict[str, list[float]]
"""A measure's name to its value for each query."""


class Journal:
    def __init__(self, session: Session, baseline: Trial) -> None:
        """Saved trials count only while the baseline, measured anew, comes out as it did then."""
        origin, queries = session.origin(), session.collection.queries
        identity = [
            {name: value for name, value in origin.items() if name not in ("now", "seed")},
            [query.id for query in queries],
            session.ranking.export(session.baseline),
            session.ranking.configure(session.index_body, session.baseline),
            [dict(session.options.url_param), session.options.exclude_self, list(baseline)],
        ]
        name = hashlib.sha256(orjson.dumps(identity, option=orjson.OPT_SORT_KEYS)).hexdigest()
        self._path = cache_directory("sweeps") / f"{name[:32]}.jsonl"
        self._trials: dict[str, Trial] = {}
        head = {"format": FORMAT, "now": origin["now"], "baseline": baseline}
        if session.options.resume:
            self._read(baseline)
        write_file(self._path, b"".join(map(_line, [head, *self._trials.items()])))
        self._trials[_key(session.baseline)] = baseline

    def get(self, setting: Setting) -> Trial | None:
        return self._trials.get(_key(setting))

    def add(self, setting: Setting, trial: Trial) -> None:
        self._trials[_key(setting)] = trial
        with self._path.open("ab") as file:
            file.write(_line([_key(setting), trial]))

    def _read(self, baseline: Trial) -> None:
        records = []
        # A run that was killed may have left half a line at the end.
        with suppress(FileNotFoundError, orjson.JSONDecodeError):
            for line in self._path.read_bytes().splitlines():
                records.append(orjson.loads(line))
        if not records or records[0].get("format") != FORMAT:
            say("There is no earlier sweep of this query and these judgments to resume.")
        elif records[0]["baseline"] != baseline:
            say(
                f"The baseline's results have changed since the sweep of {records[0]['now']}, "
                "so this one starts afresh."
            )
        else:
            self._trials = dict(records[1:])
            say(f"Resuming: {len(self._trials):,} settings are already measured.")


def _key(setting: Setting) -> str:
    return repr(sorted((n, v if isinstance(v, str) else float(v)) for n, v in setting.items()))


def _line(record: object) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
