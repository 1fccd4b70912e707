"""ranktune as a process of its own, for tests that kill it."""

import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import psutil
from engine.proxy import proxy


def start(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "ranktune", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs, such as a CI step, inherit an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def stop(process, sent):
    process.send_signal(sent)
    errors = process.communicate()[1]
    assert process.returncode == (-sent if sent == signal.SIGKILL else 130), errors


def eventually(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def held_at(engine, endpoint, *arguments):
    """Run a command, and yield it while its first request to the endpoint waits for an answer."""
    arrived, resume = threading.Event(), threading.Event()

    def hold(call):
        answer = call.forward()
        if call.path.endswith(endpoint):
            arrived.set()
            resume.wait()
        return answer

    with proxy(engine.url, hold) as slow, start(*arguments, "--engine", slow.url) as process:
        try:
            eventually(lambda: arrived.is_set() or process.poll() is not None)
            assert arrived.is_set(), process.stderr.read()
            yield process
        finally:
            resume.set()
            process.communicate()
