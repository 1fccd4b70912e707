"""Create-index bodies. The engine takes settings flat, nested, and with or without `index.`."""

from collections.abc import Iterator, Mapping
from typing import Any

Json = dict[str, Any]
METADATA_FIELDS = frozenset(
    {"_id", "_index", "_source", "_routing", "_version", "_seq_no", "_ignored", "_field_names"}
)
"""These belong to the engine, which refuses a document or a mapping that holds one."""
# What the engine records about one particular index, and what ties an index to its surroundings.
_NOT_PORTABLE = (
    *("uuid", "version", "creation_date", "provided_name", "history", "resize", "routing"),
    *("blocks", "verified_before_close", "verified_read_only", "frozen", "remote_store"),
    *("replication", "shrink", "downsample", "store.snapshot", "searchable_snapshot"),
)


def flat_settings(settings: Mapping[str, Any]) -> Json:
    """One spelling: `{"index.similarity.default.k1": 1.2}`."""
    return {
        name if name.startswith("index.") else f"index.{name}": value
        for name, value in _leaves(settings, "")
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


def similarity_settings(definitions: Mapping[str, Mapping[str, Any]]) -> Json:
    return flat_settings({"similarity": definitions})


def similarity_update(current: Mapping[str, Any], wanted: Mapping[str, Any]) -> Json:
    """The flat settings to send so that the similarities in `wanted` are exactly as it says.

    Empty when they already are. Old keys survive an update, so they are set to null.
    """
    names = tuple({".".join(key.split(".")[:3]) + "." for key in wanted})
    present = {key: value for key, value in current.items() if key.startswith(names)}
    if _spelled(present) == _spelled(wanted):
        return {}
    return {**dict.fromkeys(present), **wanted}


def _spelled(flat: Mapping[str, Any]) -> dict[str, float | str]:
    """The engine hands every value back as text."""
    spelled: dict[str, float | str] = {}
    for key, value in flat.items():
        try:
            spelled[key] = float(str(value))
        except ValueError:
            spelled[key] = str(value).lower() if isinstance(value, bool) else str(value)
    return spelled


def _leaves(tree: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
