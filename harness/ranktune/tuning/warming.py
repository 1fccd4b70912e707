"""Loads the kernel, or on a first run compiles it, while the engine starts and loads."""

import threading
from functools import cache


@cache
def warm_up() -> None:
    # No daemon: the interpreter cannot safely exit while a thread is inside the compiler.
    threading.Thread(target=_rehearse).start()


def _rehearse() -> None:
    import numpy as np

    from ranktune.collection.types import Query
    from ranktune.tuning.folds import Folds
    from ranktune.tuning.kernel.rehearsal import rehearse
    from ranktune.tuning.sums import gains_of

    for _ in rehearse():
        if not threading.main_thread().is_alive():
            return
    gains_of(np.zeros((1, 1), np.float32), np.zeros(1, np.float32), Folds.of([Query("", "")], 0))
