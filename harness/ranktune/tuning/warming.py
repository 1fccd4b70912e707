"""Loads the kernel, or on a first run compiles it, while the engine starts and loads."""

import threading
from functools import cache


@cache
def warm_up() -> None:
    threading.Thread(target=_rehearse, daemon=True).start()


def _rehearse() -> None:
    from ranktune.tuning.kernel.rehearsal import rehearse

    rehearse()
