"""Runs one job, in a process of its own."""

import ctypes
import faulthandler
import gc
import os
import re
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from msgspec import json

from kernelbook.blocks.python import PythonBlocks
from kernelbook.document import Block, KernelbookError, Paragraph, Printed
from kernelbook.document.jobs import Failure, Job, Outcome
from kernelbook.worker.capture import TOO_MUCH_OUTPUT, Capture
from kernelbook.worker.tracking import Tracker, is_library

MAX_RESULT = 50_000_000  # bytes of JSON, for each block
_SET_CHILD_SUBREAPER = 36
_LINGER = 60  # seconds

_exit = os._exit


def run_job(job: Job, scratch: Path, supervisor: Connection) -> NoReturn:
    """Send each task's outcome as it ends, and then any reason not to cache them."""
    if sys.platform != "win32":
        os.setsid()  # so that the supervisor can end whatever the code starts
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # even a daemon stays our child
    gc.set_threshold(50_000, 20, 20)  # SymPy makes many objects and few cycles
    capture = Capture(scratch)
    _leave_a_trace_on_death()
    tracker = Tracker(job.root, scratch / "reads")
    outcomes = _run_python(job, capture, tracker) if job.language == "python" else _run_math(job)
    process = os.getpid()
    for outcome in outcomes:
        if os.getpid() != process:  # a fork in the page's code has run on to the block's end
            _exit(0)
        supervisor.send_bytes(_encoded(outcome))
    supervisor.send_bytes(json.encode(tracker.finish()))
    time.sleep(_LINGER)  # the supervisor ends us, and finds our children only while we live
    _exit(0)


def _run_python(job: Job, capture: Capture, tracker: Tracker) -> Iterator[Outcome]:
    os.chdir(job.folder)
    sys.path.insert(0, job.folder)
    sys.argv = [""]
    os.environ["MPLBACKEND"] = "module://kernelbook.worker.matplotlib_backend"
    anonymous = _path_remover(job.root)
    blocks = PythonBlocks(capture.take, is_library)
    tracker.start()
    for number, task in enumerate(job.tasks):
        outcome = blocks.run(number, task)
        if capture.overflowed:
            outcome, capture.overflowed = Outcome(failure=Failure(TOO_MUCH_OUTPUT)), False
        for exhibit in outcome.exhibits:
            if isinstance(exhibit, Printed | Paragraph) and isinstance(exhibit.text, str):
                exhibit.text = anonymous(exhibit.text)
        yield outcome


def _run_math(job: Job) -> Iterator[Outcome]:
    module = import_module(f"kernelbook.blocks.{job.language}")
    blocks = getattr(module, f"{job.language.capitalize()}Blocks")()
    for task in job.tasks:
        try:
            yield Outcome(blocks.run(Block(job.language, task.verb, task.body, task.options)))
        except KernelbookError as error:
            yield Outcome(failure=Failure(str(error), error.offset))
        except Exception:
            trace = traceback.format_exc(limit=-3)
            yield Outcome(failure=Failure(f"a fault in Kernelbook; please report it\n{trace}"))


def _encoded(outcome: Outcome) -> bytes:
    try:
        encoded = json.encode(outcome)
        json.decode(encoded, type=Outcome)
    except (TypeError, ValueError) as error:
        message = f"the output cannot be shown ({error}); labels must be strings or Text"
        return json.encode(Outcome(failure=Failure(message)))
    if len(encoded) > MAX_RESULT:
        message = f"the block's output is over {MAX_RESULT:,} bytes; show a part or a summary"
        return json.encode(Outcome(failure=Failure(message)))
    return encoded


def _path_remover(root: str) -> Callable[[str], str]:
    """A published page should not tell where its author keeps things."""
    short = {str(Path.home()): "~", sys.base_prefix: "<python>", sys.prefix: "<python>", root: "."}
    folders = sorted((f for f in short if len(f) > 4), key=len, reverse=True)
    pattern = re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, folders))})(?![\w-])")
    return lambda text: pattern.sub(lambda found: short[found[0]], text)


def _leave_a_trace_on_death() -> None:
    """The supervisor reads the line at fault from the stack on standard error."""

    def exit_with_trace(status: int) -> NoReturn:
        if os.getpid() == process:
            faulthandler.dump_traceback(2, all_threads=False)
        _exit(status)

    process = os.getpid()
    faulthandler.enable(2, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, 2, all_threads=False, chain=True)
    os._exit = exit_with_trace
