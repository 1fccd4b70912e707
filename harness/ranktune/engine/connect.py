"""From `--engine` to an engine that answers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ranktune.engine.address import given_address, own_address
from ranktune.engine.client import Engine, reach
from ranktune.engine.limits import Limits
from ranktune.errors import InputError
from ranktune.options import Options
from ranktune.progress import say

STARTED_KINDS = ("auto", "docker", "local")


@contextmanager
def connect(options: Options, lasting: bool = False) -> Iterator[Engine]:
    """An engine that this starts is stopped on the way out, whatever happens.

    `lasting` refuses such an engine, for work that is meant to remain.
    """
    limits = Limits.from_environment()
    if options.engine == "embedded":
        raise InputError("This needs a real engine. Give --engine URL, docker or local.")
    with ExitStack() as stack:
        if options.engine in STARTED_KINDS:
            yield _ours(options, limits, lasting or options.index is not None, stack)
            return
        address = given_address(options, limits)
        if not address.borrowed:
            stack.callback(address.transport.close)
        yield reach(address, limits)


def _ours(options: Options, limits: Limits, lasting: bool, stack: ExitStack) -> Engine:
    from ranktune.engine.launch.kept import kept_engine, suits
    from ranktune.engine.launch.records import remove_abandoned_engines

    remove_abandoned_engines()
    if (options.engine == "auto" or lasting) and (kept := kept_engine(limits)):
        record, engine = kept
        stack.callback(engine.address.transport.close)
        if suits(record, options):
            say(f"Engine: {engine.description} from engine up, at {engine.url}")
            return engine
    if lasting:
        raise InputError(
            "An engine started for one command has no indices and keeps none. "
            "Give --engine URL, or first run: ranktune engine up"
        )
    from ranktune.engine.launch.starting import started_engine

    record = stack.enter_context(started_engine(options))
    address = own_address(record.url, limits)
    stack.callback(address.transport.close)
    engine = reach(address, limits)
    say(f"Engine: {engine.description} ({record.kind}), until this command ends")
    return engine
