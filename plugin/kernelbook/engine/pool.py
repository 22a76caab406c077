"""The build's end of the line to the worker, which starts with the first job."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO

from msgspec import json

from kernelbook.document import KernelbookError
from kernelbook.document.jobs import Finished, Job
from kernelbook.document.settings import Settings

# Articles fill the cores already, and a thread pool does not survive a fork.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Pool:
    """Under `serve` one pool lasts through many builds, with its libraries loaded."""

    def __init__(self) -> None:
        self._worker: subprocess.Popen[bytes] | None = None
        self._started_for: object = None
        self._results: SimpleQueue[bytes] = SimpleQueue()
        self._unanswered = 0

    def submit(self, jobs: list[Job], settings: Settings, environment: str) -> None:
        purpose = environment, settings.start_method, settings.workers
        if self._worker and (
            self._unanswered or self._started_for != purpose or self._worker.poll() is not None
        ):
            self.close()
        if self._worker is None:
            self._worker, self._started_for = _start_worker(settings), purpose
            self._results = SimpleQueue()
            _in_background(_forward, self._worker.stdout, self._results)
        self._unanswered = len(jobs)
        # The worker reads only once it has started; meanwhile the build has Markdown to convert.
        _in_background(_send, self._worker.stdin, json.encode(jobs) + b"\n")

    def next_result(self, patience: float) -> Finished | None:
        try:
            line = self._results.get(timeout=patience)
        except Empty:
            return None
        if not line.endswith(b"\n"):
            raise KernelbookError("the process that runs the pages was ended; build again")
        self._unanswered -= 1
        return json.decode(line, type=Finished)

    def close(self) -> None:
        if worker := self._worker:
            self._worker = None
            if worker.stdin:
                with suppress(OSError):
                    worker.stdin.close()
            worker.wait()


def _start_worker(settings: Settings) -> subprocess.Popen[bytes]:
    # macOS can fork, but its system libraries are not safe afterwards.
    method = settings.start_method or ("fork" if sys.platform == "linux" else "spawn")
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    python = [sys.executable, "-P", "-X", "utf8", "-W", "ignore:This process:DeprecationWarning"]
    return subprocess.Popen(
        [*python, "-m", "kernelbook.worker", method, str(settings.workers or cores)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**_ONE_THREAD, "PYTHONHASHSEED": "0", "SYMPY_CACHE_SIZE": "50000", **os.environ},
        # Out of reach of Ctrl-C, so that it lives to end its children.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _in_background(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _send(stream: IO[bytes], line: bytes) -> None:
    with suppress(OSError, ValueError):  # a worker that has gone is reported by `next_result`
        stream.write(line)
        stream.flush()


def _forward(stream: IO[bytes], results: SimpleQueue[bytes]) -> None:
    with stream:
        for line in stream:
            results.put(line)
    results.put(b"")
