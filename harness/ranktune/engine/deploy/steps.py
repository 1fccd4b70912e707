"""The changes that `apply` makes. Each lists its requests, and knows its own inverse."""

from typing import Any

import msgspec

from ranktune.engine.bodies import Json, flat_settings, similarity_update, updated
from ranktune.engine.client import Engine, path_of
from ranktune.engine.failures import RefusedError
from ranktune.engine.index import describe
from ranktune.engine.lasting import lasting_index
from ranktune.engine.owner import LOADING
from ranktune.engine.reindexing import reindex, reindex_body
from ranktune.engine.reopening import Request, reopening_requests, update_static_settings
from ranktune.engine.room import check_room
from ranktune.engine.scratch import empty_scratch, remove_abandoned
from ranktune.errors import EngineError

REBUILT = "-tuned-"
"""What stands between the old name and the time in a rebuilt index's name."""
_FINAL_PIPELINE = "index.final_pipeline"


class Redefine(msgspec.Struct, tag="redefine"):
    """Close an index, change its similarities and open it."""

    index: str
    before: dict[str, dict[str, Any]]
    after: dict[str, dict[str, Any]]

    def requests(self, engine: Engine) -> list[Request]:
        update = similarity_update(flat_settings({"similarity": self.before}), self.after)
        return reopening_requests(engine, self.index, update)

    def inverse(self) -> "Redefine":
        return Redefine(self.index, self.after, self.before)

    def run(self, engine: Engine) -> None:
        if update := self._remaining(engine):
            _check_accepted(engine, update)
        update_static_settings(engine, self.index, update)
        if self._remaining(engine):
            raise EngineError(f"{self.index} is open again, but the change did not take effect.")

    def _remaining(self, engine: Engine) -> Json:
        settings = flat_settings(describe(engine, self.index)[self.index]["settings"])
        return similarity_update(settings, self.after)


class MoveAlias(msgspec.Struct, tag="move_alias"):
    alias: str
    source: str
    target: str
    definition: dict[str, Any]

    def requests(self, engine: Engine) -> list[Request]:
        actions = [
            {"remove": {"index": self.source, "alias": self.alias}},
            {"add": {"index": self.target, "alias": self.alias, **self.definition}},
        ]
        return [Request("POST", "/_aliases", {"actions": actions})]

    def inverse(self) -> "MoveAlias":
        return MoveAlias(self.alias, self.target, self.source, self.definition)

    def run(self, engine: Engine) -> None:
        try:
            engine.request(*self.requests(engine)[0])
        except RefusedError:
            if list(describe(engine, self.alias)) != [self.target]:  # Else it has moved already.
                raise


class Rebuild(msgspec.Struct, tag="rebuild"):
    """Copy an index into a new one. The old one is only read, so there is nothing to take back."""

    source: str
    target: str
    body: dict[str, Any]

    def requests(self, engine: Engine) -> list[Request]:
        # A final pipeline cannot be skipped, and the documents have been through it once.
        pipeline = flat_settings(self.body["settings"]).get(_FINAL_PIPELINE)
        last = Request("PUT", path_of(self.target, "_settings"), {_FINAL_PIPELINE: pipeline})
        return [
            Request("PUT", path_of(self.target), updated(self.body, {_FINAL_PIPELINE: None})),
            Request("POST", "/_reindex", reindex_body(self.source, self.target)),
            *([last] if pipeline else []),
        ]

    def inverse(self) -> None:
        return None

    def run(self, engine: Engine) -> None:
        remove_abandoned(engine, f"*{REBUILT}*", LOADING)
        check_room(engine, self.source, replicas=True)
        creation, _, *finishing = self.requests(engine)
        writes = self._writes(engine)
        with lasting_index(engine, self.target, creation.body):
            engine.request("POST", path_of(self.source, "_refresh"))
            reindex(engine, self.source, self.target)
            for request in finishing:
                engine.request(*request)
            if self._writes(engine) != writes:
                raise EngineError(
                    f"{self.source} was written to while it was copied, so the copy was dropped "
                    "and nothing has changed. Pause the writers and run it again."
                )

    def _writes(self, engine: Engine) -> dict[str, int]:
        """Each shard's last sequence number, which every write and deletion raises."""
        stats = engine.request(
            "GET", path_of(self.source, "_stats/docs"), None, {"level": "shards"}
        )
        return {
            shard: max(each["seq_no"]["max_seq_no"] for each in copies)
            for shard, copies in stats["indices"][self.source]["shards"].items()
        }


Step = Redefine | MoveAlias | Rebuild


def _check_accepted(engine: Engine, update: Json) -> None:
    """Try the settings on an empty index, so that a bad one costs the real index no downtime."""
    try:
        with empty_scratch(engine, updated({}, update)):
            pass
    except RefusedError as error:
        if error.status != 403:
            raise
