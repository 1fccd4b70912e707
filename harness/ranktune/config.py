"""Options from `ranktune.toml` and from the caller, checked and joined."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import msgspec

from ranktune.errors import InputError, suggest
from ranktune.options import Options

CONFIG_NAME = "ranktune.toml"
_FIELDS = {option.name: option for option in fields(Options)}
_DATA_SOURCES = ("collection", "corpus", "index")


def build_options(given: Mapping[str, Any]) -> Options:
    """Options from keywords. `config` names a TOML file, over whose values the others win."""
    given = dict(given)
    config = given.pop("config", None)
    values = {name: _checked(name, value) for name, value in given.items() if value is not None}
    saved = read_config(Path(config)) if config else {}
    if any(name in values for name in _DATA_SOURCES):
        # Documents named on the command line replace the file's, however it names them.
        saved = {name: value for name, value in saved.items() if name not in ("corpus", "index")}
    if "collection" in values:
        saved = {name: value for name, value in saved.items() if name not in ("queries", "qrels")}
    for name, value in saved.items():
        if _FIELDS[name].metadata.get("pairs"):
            values[name] = {**value, **values.get(name, {})}
        else:
            values.setdefault(name, value)
    return Options(**values)


def read_config(path: Path) -> dict[str, Any]:
    """The file's options, with its paths taken from its own folder."""
    import tomllib

    try:
        saved = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        values = {}
        for key, value in saved.items():
            name = key.replace("-", "_")
            values[name] = _beside(path, name, _checked(name, value))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path}: {error}. Write name = 'text', in single quotes if it holds a backslash."
        ) from error
    except (OSError, UnicodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from error
    return values


def _checked(name: str, value: Any) -> Any:
    if name not in _FIELDS:
        raise InputError(
            f'There is no option "{name}". {suggest(name, _FIELDS)} Parameters such as k1 go in '
            '"set" or "sweep", and flags of one command, such as --baseline, to that command.'
        )
    option = _FIELDS[name]
    if not option.metadata.get("path"):
        value = plain(value)
    if option.metadata.get("many"):
        value = tuple(value) if isinstance(value, list | tuple) else (value,)
    if option.metadata.get("commas"):
        parts = (part.strip() for item in value for part in str(item).split(","))
        value = tuple(dict.fromkeys(filter(None, parts)))
    if option.metadata.get("pairs"):
        if not isinstance(value, Mapping):
            raise InputError(
                f"The option {name} cannot be {value!r}. Give names with their values: as a dict "
                f"in Python, and as lines of NAME = VALUE under [{name}] in TOML."
            )
        return _flattened(value)
    return typed_option(name, option.type, value)


def plain(value: Any) -> Any:
    """NumPy's and pandas' numbers and lists, as Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def typed_option(name: str, kind: Any, value: Any) -> Any:
    if hasattr(value, "isoformat"):
        value = value.isoformat()
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"The option {name} cannot be {value!r}: {error}.") from error


def _flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads an unquoted `title.boost = 2` as a nested table."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        if isinstance(value, Mapping):
            flat |= _flattened(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat


def _beside(config: Path, name: str, value: Any) -> Any:
    if not _FIELDS[name].metadata.get("path") or (name, value) == ("stems", "sastrawi"):
        return value
    if isinstance(value, tuple):
        return tuple(_beside(config, name, item) for item in value)
    if not isinstance(value, str):
        raise InputError(f"The option {name} must be a path in quotes.")
    return config.parent / os.path.expanduser(value)
