"""The engine of `engine up`, which stays between commands."""

from dataclasses import replace

from ranktune.engine.address import own_address
from ranktune.engine.client import Engine, reach
from ranktune.engine.launch.records import Record, kept_records
from ranktune.engine.limits import Limits
from ranktune.errors import EngineError
from ranktune.options import Options


def kept_engine(limits: Limits) -> tuple[Record, Engine] | None:
    """The engine, if it still answers. The caller closes its transport."""
    for record in kept_records():
        address = own_address(record.url, limits)
        try:
            engine = reach(address, replace(limits, retries=0))
            if engine.cluster == record.name:  # After a reboot the port may be somebody else's.
                return record, replace(engine, limits=limits)
        except EngineError:
            pass
        address.transport.close()
    return None


def suits(record: Record, options: Options) -> bool:
    sources = {options.image, options.engine_version} - {None}
    return options.engine in ("auto", record.kind) and (not sources or record.source in sources)
