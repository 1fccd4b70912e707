"""Loads the kernel, or on a first run compiles it, while the engine starts and loads."""

import threading
from functools import cache


@cache
def warm_up() -> None:
    # No daemon: the interpreter cannot safely exit while a thread is inside the compiler.
    threading.Thread(target=_rehearse).start()


def _rehearse() -> None:
    from ranktune.tuning.kernel.rehearsal import rehearse

    for _ in rehearse():
        if not threading.main_thread().is_alive():
            return
