"""Records what a page's code reads, so that the cache knows when to run it again."""

import os
import site
import sys
import sysconfig
import threading
from collections.abc import Callable
from functools import partial, wraps
from multiprocessing.process import BaseProcess
from pathlib import Path
from types import FrameType
from typing import Any

import kernelbook
from kernelbook.document.dependencies import Dependency, Kind, current_state
from kernelbook.worker.local_imports import watch_local_imports

# Their versions are part of every key, so their files need no watching.
_LIBRARY_FOLDERS = tuple(
    os.path.join(folder, "")  # noqa: PTH118
    for folder in (
        *(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")),
        *site.getsitepackages(),
        site.getusersitepackages(),
        *(folder for folder in sys.path if folder.endswith(("site-packages", "dist-packages"))),
        *kernelbook.__path__,
    )
)
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/")

_BLIND_SPOTS = {
    **dict.fromkeys(
        ("subprocess.Popen", "os.system", "os.fork", "os.posix_spawn", "os.spawn", "os.exec"),
        "it starts another process, whose reads cannot be seen",
    ),
    **dict.fromkeys(("socket.connect", "socket.getaddrinfo"), "it uses the network"),
    "kernelbook.never_cache": "it calls never_cache()",
}
_READS: dict[str, Kind] = {
    "open": "file",
    "sqlite3.connect": "file",
    "ctypes.dlopen": "file",
    "os.listdir": "folder",
    "os.scandir": "folder",
    "kernelbook.depends_on": "tree",
}
_EVENTS = frozenset({*_BLIND_SPOTS, *_READS, "os.mkdir", "os.rename"})


def is_library(path: str) -> bool:
    return path.startswith("<frozen") or (path + os.sep).startswith(_LIBRARY_FOLDERS)


class Tracker:
    def __init__(self, root: str) -> None:
        self._root = os.path.join(root, "")  # noqa: PTH118
        self._states: dict[tuple[Kind, str], str] = {}
        self._made: set[str] = set()  # files and folders that the page made from nothing
        self._busy = threading.local()
        self._uncacheable = ""

    def start(self) -> None:
        watch_local_imports(is_library, partial(self._guarded, self._read))
        sys.addaudithook(self._audit)
        # These raise no audit event.
        os.stat, os.lstat, os.access = map(self._watch_status, (os.stat, os.lstat, os.access))
        self._watch_variables()
        self._watch_processes()

    def finish(self) -> tuple[list[Dependency], str]:
        """What was read, and the reason why the run may not be cached, if there is one."""
        self._busy.now = True
        for (kind, name), state in self._states.items():
            if kind in ("file", "tree") and current_state(kind, name) != state:
                self._uncacheable = f"{name} changed while it ran"
        return [Dependency(*key, state) for key, state in self._states.items()], self._uncacheable

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS:
            self._guarded(self._note, event, arguments)

    def _guarded(self, action: Callable[..., None], *arguments: Any) -> None:
        """Run `action` unless we are inside one already: our own reads are not the page's."""
        if not getattr(self._busy, "now", False):
            self._busy.now = True
            try:
                action(*arguments)
            finally:
                self._busy.now = False

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _BLIND_SPOTS:
            if not _library_is_loading():
                self._uncacheable = _BLIND_SPOTS[event]
        elif event == "os.mkdir":
            if (path := _absolute(arguments[0])) and not Path(path).exists():
                self._made.add(path)
        elif event == "os.rename":
            self._read("tree", arguments[0])
            self._made.add(_absolute(arguments[1]))
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self._written(arguments[0], arguments[2])
        elif event == "sqlite3.connect":
            database = os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0]
            self._read("file", database)
            self._read("file", f"{database}-wal")
        elif _READS[event] != "folder" or not _caller().f_code.co_filename.startswith(
            "<frozen imp"
        ):
            self._read(_READS[event], arguments[0])

    def _written(self, target: Any, flags: int) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._made.add(_absolute(target))
        elif flags & os.O_RDWR:
            self._read("file", target)

    def _read(self, kind: Kind, target: Any) -> None:
        path = _absolute(target)
        if not path or is_library(path) or self._is_made(path):
            return
        if kind != "modules" and not path.startswith(self._root):
            if path.startswith(_SYSTEM_FOLDERS) and not path.startswith("/dev/shm/"):
                return
            if _library_is_loading():
                return
        if (kind, path) not in self._states:
            self._states[kind, path] = current_state(kind, path)

    def _is_made(self, path: str) -> bool:
        return bool(self._made) and (
            path in self._made or any(str(folder) in self._made for folder in Path(path).parents)
        )

    def _watch_status(self, function: Any) -> Any:
        @wraps(function)
        def watched(path: Any, *arguments: Any, **options: Any) -> Any:
            self._guarded(self._read, "status", path)
            return function(path, *arguments, **options)

        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if function in able:
                able.add(watched)
        return watched

    def _watch_variables(self) -> None:
        kind = type(os.environ)
        get = kind.__getitem__
        tracker = self

        def watched(self: Any, name: Any) -> Any:
            tracker._guarded(tracker._read_variable, os.fsdecode(name))
            return get(self, name)

        kind.__getitem__ = watched  # type: ignore[method-assign]

    def _watch_processes(self) -> None:
        start = BaseProcess.start

        def watched(process: BaseProcess) -> None:
            self._uncacheable = _BLIND_SPOTS["os.fork"]
            start(process)

        BaseProcess.start = watched  # type: ignore[method-assign, assignment]

    def _read_variable(self, name: str) -> None:
        # Libraries consult many variables that only describe the terminal.
        frame: FrameType | None = _caller()
        while frame and frame.f_globals.get("__name__") in ("os", "collections.abc"):
            frame = frame.f_back
        if frame and not is_library(frame.f_code.co_filename):
            self._states.setdefault(("variable", name), current_state("variable", name))


def _absolute(target: Any) -> str:
    if isinstance(target, int):
        return ""
    return str(Path(os.fsdecode("." if target is None else target)).absolute())


def _caller() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_code.co_filename == __file__ and frame.f_back:
        frame = frame.f_back
    return frame


def _library_is_loading() -> bool:
    """Whether a library's own import is at work, with none of the author's code above it."""
    frame: FrameType | None = _caller()
    while frame and is_library(frame.f_code.co_filename):
        if frame.f_code.co_name == "<module>":
            return True
        frame = frame.f_back
    return False
