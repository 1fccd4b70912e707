"""Starting the kind of engine that the options ask for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ranktune.engine.launch.download import checked_version
from ranktune.engine.launch.local import local_engine
from ranktune.engine.launch.records import Record
from ranktune.errors import EngineError, InputError
from ranktune.options import Options
from ranktune.progress import say


@contextmanager
def started_engine(options: Options) -> Iterator[Record]:
    """`auto` tries Docker first, unless a version of the local engine is all that was named."""
    kind, version = options.engine, checked_version(options.engine_version)
    if kind == "docker" and options.engine_version and not options.image:
        raise InputError("--engine-version is for --engine local. For docker, give --image.")
    wants_local = kind == "local" or (options.engine_version and not options.image)
    with ExitStack() as stack:
        record = None
        if not wants_local:
            from ranktune.engine.launch.container import container_engine

            try:
                record = stack.enter_context(container_engine(options.image))
            except EngineError as error:
                if kind == "docker":
                    raise
                say(f"{str(error).split('. ')[0].rstrip('.')}, so the engine is local.")
        yield record or stack.enter_context(local_engine(version))
