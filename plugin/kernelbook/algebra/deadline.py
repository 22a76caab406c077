"""A time limit for pure Python work."""

import ctypes
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kernelbook.document import KernelbookError

# Libraries swallow exceptions, so a limit that has passed is raised again and again.
_REPEAT = 0.05


class OutOfTime(KernelbookError):
    def __init__(self, message: str = "the time limit was reached") -> None:
        super().__init__(message)


@contextmanager
def time_limit(seconds: float, *, cpu: bool = False) -> Iterator[None]:
    """Raise `OutOfTime` in the body once `seconds` have passed. Limits may be nested.

    With `cpu`, processor time is counted where the system can, so that its load does not matter.
    """
    has_alarm = hasattr(signal, "SIGALRM") and threading.current_thread() is threading.main_thread()
    seconds = max(seconds, 1e-4)
    with _alarm(seconds, cpu) if has_alarm else _watchdog(seconds):
        yield


@contextmanager
def _alarm(seconds: float, cpu: bool) -> Iterator[None]:
    timer, bell = (
        (signal.ITIMER_PROF, signal.SIGPROF) if cpu else (signal.ITIMER_REAL, signal.SIGALRM)
    )
    clock = time.process_time if cpu else time.monotonic
    armed = True

    def ring(*_: object) -> None:
        if armed:
            raise OutOfTime

    started = clock()
    outer, outer_repeat = signal.setitimer(timer, 0)
    outer_handler = signal.signal(bell, ring)
    try:
        signal.setitimer(timer, min(seconds, outer or seconds), _REPEAT)
        yield
    finally:
        armed = False
        signal.setitimer(timer, 0)
        signal.signal(bell, outer_handler)
        if outer:
            signal.setitimer(timer, max(outer - (clock() - started), 1e-3), outer_repeat)


@contextmanager
def _watchdog(seconds: float) -> Iterator[None]:
    target = ctypes.c_ulong(threading.get_ident())
    finished = threading.Event()

    def watch() -> None:
        delay = seconds
        while not finished.wait(delay):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(target, ctypes.py_object(OutOfTime))
            delay = _REPEAT

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
