"""Whether a cluster has room for another copy of an index."""

import re

from ranktune.engine.client import Engine, path_of
from ranktune.engine.failures import RefusedError
from ranktune.errors import EngineError
from ranktune.index.schema import flatten, is_true

_DISK = "cluster.routing.allocation.disk"
_UNITS = ("b", "kb", "mb", "gb", "tb", "pb")
# Segments take up to twice their size while they are written and merged.
_MARGIN = 2


def check_room(engine: Engine, name: str, replicas: bool = False) -> None:
    if engine.serverless:
        return  # It has no disks to fill, and no API to ask about them.
    try:
        stored = engine.request("GET", path_of(name, "_stats/store"))["_all"]
        nodes = engine.request("GET", "/_nodes/data:true/stats/fs")["nodes"].values()
        watermark = _watermark(engine)
    except RefusedError as error:
        raise EngineError(f"There is no telling whether a copy of {name} fits. {error}") from error
    needed = _MARGIN * stored["total" if replicas else "primaries"]["store"]["size_in_bytes"]
    disks = [node["fs"]["total"] for node in nodes]
    room = sum(
        max(0, disk["available_in_bytes"] - _reserved(watermark, disk["total_in_bytes"]))
        for disk in disks
    )
    if needed > room:
        raise EngineError(
            f"There is no room for a copy of {name}: it needs {needed / 2**20:,.1f} MB, and "
            f"{room / 2**20:,.1f} MB are free below the low disk watermark. Free some space first."
        )


def _watermark(engine: Engine) -> str:
    params = {"include_defaults": True, "filter_path": f"error,*.{_DISK}"}
    layers = engine.request("GET", "/_cluster/settings", None, params)
    settings = {
        name: value
        for layer in ("defaults", "persistent", "transient")
        for name, value in flatten(layers.get(layer, {}))
    }
    if not is_true(settings.get(f"{_DISK}.threshold_enabled", True)):
        return "0b"
    return str(settings.get(f"{_DISK}.watermark.low", "85%")).lower()


def _reserved(watermark: str, total: int) -> float:
    """A watermark is the share of a disk that may be used, or the bytes that must stay free."""
    number, unit = re.findall(r"([\d.]+)\s*(\D*)", watermark)[0]
    if unit in ("%", ""):
        return total * (1 - float(number) / (100 if unit else 1))
    return float(float(number) * 1024 ** _UNITS.index(unit.removesuffix("b") + "b"))
