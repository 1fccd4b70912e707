"""Child processes that cannot outlive this one, even when it is killed outright."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

# The pipe on standard input closes when the parent dies. A line on it lets the child go on alone.
_WATCH = 'exec 3<&0 </dev/null; (read line <&3 || kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-'


class Tethered(subprocess.Popen[bytes]):
    def __init__(self, command: Sequence[Any], **how: Any) -> None:
        super().__init__(
            ["/bin/sh", "-c", _WATCH, "sh", *command],
            stdin=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            **how,
        )
        self._released = False

    def release(self) -> None:
        assert self.stdin
        self.stdin.write(b"\n")
        self.stdin.close()
        self._released = True
        self.returncode = 0  # No longer ours to wait for.

    def __exit__(self, *failure: Any) -> None:
        if not self._released:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
            super().__exit__(*failure)
