"""Create-index bodies. The engine takes settings flat, nested, and with or without `index.`."""

from collections.abc import Mapping
from typing import Any

from ranktune.index.schema import flatten

Json = dict[str, Any]
METADATA_FIELDS = frozenset(
    {"_id", "_index", "_source", "_routing", "_version", "_seq_no", "_ignored", "_field_names"}
)
"""These belong to the engine, which refuses a document or a mapping that holds one."""
# What the engine records about one particular index, and what ties an index to its surroundings.
_NOT_PORTABLE = (
    *("uuid", "version", "creation_date", "provided_name", "history", "resize"),
    "routing.allocation.initial_recovery",
    *("blocks", "verified_before_close", "verified_read_only", "frozen", "remote_store"),
    *("replication", "shrink", "downsample", "store.snapshot", "searchable_snapshot"),
)


def flat_settings(settings: Mapping[str, Any]) -> Json:
    """One spelling: `{"index.similarity.default.k1": 1.2}`."""
    return {
        name if name.startswith("index.") else f"index.{name}": value
        for name, value in flatten(settings)
    }


def nested_settings(flat: Mapping[str, Any]) -> Json:
    """`{"index": {"similarity": {"default": {"k1": 1.2}}}}`, as the engine itself answers."""
    nested: Json = {}
    for name in sorted(flat):
        level, parts = nested, name.split(".")
        # A name may be both a value and a prefix, as `knn` and `normalization` are.
        while len(parts) > 1 and isinstance(level.setdefault(parts[0], {}), dict):
            level = level[parts.pop(0)]
        level[".".join(parts)] = flat[name]
    return nested


def without(flat: Mapping[str, Any], groups: tuple[str, ...]) -> Json:
    prefixes = tuple(f"index.{group}." for group in groups)
    return {name: value for name, value in flat.items() if not f"{name}.".startswith(prefixes)}


def portable(body: Mapping[str, Any]) -> Json:
    """What the engine says of an index, as a body that it accepts for a new one."""
    settings = without(flat_settings(body.get("settings", {})), _NOT_PORTABLE)
    return {"settings": nested_settings(settings), "mappings": body.get("mappings", {})}


def updated(body: Mapping[str, Any], update: Mapping[str, Any]) -> Json:
    """A body with these flat settings, of which null removes one."""
    settings = flat_settings(body.get("settings", {})) | dict(update)
    kept = {name: value for name, value in settings.items() if value is not None}
    return {**body, "settings": nested_settings(kept)}


def similarity_update(current: Mapping[str, Any], definitions: Mapping[str, Any]) -> Json:
    """The flat settings that make these similarities as defined; an empty definition removes one.

    Empty when they already are. Old keys survive an update, so they are set to null.
    """
    wanted = flat_settings({"similarity": definitions})
    names = tuple(f"index.similarity.{name}." for name in definitions)
    present = {key: value for key, value in current.items() if key.startswith(names)}
    if spelled(present) == spelled(wanted):
        return {}
    return {**dict.fromkeys(present), **wanted}


def spelled(flat: Mapping[str, Any]) -> dict[str, float | str]:
    """Values in a form that compares, since the engine hands every one back as text."""
    plain: dict[str, float | str] = {}
    for key, value in flat.items():
        try:
            plain[key] = float(str(value))
        except ValueError:
            plain[key] = str(value).lower() if isinstance(value, bool) else str(value)
    return plain
