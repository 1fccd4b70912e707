"""Writing files so that a crash or a full disk leaves the earlier ones whole."""

import hashlib
import os
from pathlib import Path


def cache_directory(*parts: str) -> Path:
    """A folder of things that can be made again. `RANKTUNE_CACHE` moves it."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("RANKTUNE_CACHE") or user_cache_path("ranktune"), *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def lock_path(guarded: Path) -> Path:
    """A lock file that leaves no litter beside what it guards."""
    return cache_directory("locks") / hashlib.sha256(os.fsencode(guarded.resolve())).hexdigest()


def write_file(path: Path, content: str | bytes) -> None:
    """Replace one file whole or not at all."""
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # A pipe or a device, such as /dev/stdout, cannot be replaced.
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.draft")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
