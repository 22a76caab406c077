"""Records what a page's code reads, so that the cache knows when to run it again."""

import os
import site
import sys
import sysconfig
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import unquote

from msgspec import json

import kernelbook
from kernelbook.document.dependencies import Dependency, Kind, current_state
from kernelbook.worker import silent_reads
from kernelbook.worker.local_imports import watch_local_imports
from kernelbook.worker.silent_reads import absolute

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

_STARTS = ("subprocess.Popen", "os.system", "os.fork", "os.posix_spawn", "os.spawn", "os.exec")
_BLIND_SPOTS = {
    **dict.fromkeys(
        (*_STARTS, "kernelbook.process"), "it starts another process, whose reads cannot be seen"
    ),
    **dict.fromkeys(("socket.connect", "socket.getaddrinfo"), "it uses the network"),
    "kernelbook.never_cache": "it calls never_cache()",
}
_OUR_FILES = (__file__, silent_reads.__file__)
# These read the environment on their caller's behalf.
_GO_BETWEENS = ("os", "collections.abc", "posixpath", "ntpath")


def is_library(path: str) -> bool:
    return path.startswith("<frozen") or (path + os.sep).startswith(_LIBRARY_FOLDERS)


class Tracker:
    """Writes each read to `journal` at once, as a line of JSON, so that a crash loses none."""

    def __init__(self, root: str, journal: Path) -> None:
        self._journal = journal.open("ab", buffering=0)
        self._root = os.path.join(root, "")  # noqa: PTH118
        self._states: dict[tuple[Kind, str], str] = {}
        self._made: set[str] = set()  # files and folders that the page made from nothing
        self._busy = threading.local()
        self._uncacheable = ""
        self._handlers: dict[str, Callable[..., None]] = {
            **{event: partial(self._blinded, why) for event, why in _BLIND_SPOTS.items()},
            "open": self._opened_by_name,
            "kernelbook.open": self._opened,
            "kernelbook.status": partial(self._read, "status"),
            "kernelbook.depends_on": partial(self._read, "tree"),
            "kernelbook.variable": self._read_variable,
            "kernelbook.variables": self._listed_variables,
            "ctypes.dlopen": partial(self._read, "file"),
            "sqlite3.connect": self._connected,
            "os.listdir": self._listed,
            "os.scandir": self._scanned,
            "os.mkdir": self._made_folder,
            "os.rename": self._moved,
            "os.link": self._moved,
            "os.symlink": self._linked,
        }

    def start(self) -> None:
        watch_local_imports(is_library, partial(self._guarded, self._read))
        silent_reads.announce_silent_reads(is_library)
        sys.addaudithook(self._audit)

    def finish(self) -> str:
        """The reason why the run may not be cached, if there is one."""
        self._busy.now = True
        for (kind, name), state in self._states.items():
            if kind in ("file", "tree") and current_state(kind, name) != state:
                self._uncacheable = f"{name!r} changed while it ran"
        return self._uncacheable

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in self._handlers:
            self._guarded(self._handlers[event], *arguments)

    def _guarded(self, action: Callable[..., None], *arguments: Any) -> None:
        """Run `action` unless we are inside one already: our own reads are not the page's."""
        if not getattr(self._busy, "now", False):
            self._busy.now = True
            try:
                action(*arguments)
            finally:
                self._busy.now = False

    def _blinded(self, reason: str, *_: object) -> None:
        if not _library_is_loading():
            self._uncacheable = reason

    def _opened_by_name(self, target: Any, mode: str | None, flags: int) -> None:
        # Past `_guarded` and `_audit` is the caller; our `os.open` has told of its call already.
        is_told_already = sys._getframe(3).f_code.co_filename == silent_reads.__file__
        if not isinstance(target, int) and not is_told_already:
            self._opened(target, None, flags)

    def _opened(self, target: Any, dir_fd: int | None, flags: int) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._made.add(absolute(target, dir_fd))
        elif not flags & os.O_WRONLY:
            self._read("file", target, dir_fd)

    def _connected(self, database: Any) -> None:
        name = os.fsdecode(database)
        if name.startswith("file:"):
            name = unquote(name.removeprefix("file:").partition("?")[0])
        self._read("file", name)
        self._read("file", f"{name}-wal")

    def _listed(self, folder: Any) -> None:
        if not _caller().f_code.co_filename.startswith("<frozen imp"):
            self._read("folder", folder)

    def _scanned(self, folder: Any) -> None:
        self._listed(folder)
        if not is_library(_caller().f_code.co_filename):  # an entry's `stat` cannot be watched
            with suppress(OSError):
                for name in os.listdir(folder):  # noqa: PTH208
                    self._read("status", Path(absolute(folder), os.fsdecode(name)))

    def _made_folder(self, target: Any, _: int, dir_fd: int) -> None:
        if (path := absolute(target, dir_fd)) and not Path(path).exists():
            self._made.add(path)

    def _moved(self, source: Any, target: Any, source_fd: int, target_fd: int) -> None:
        self._read("tree", source, source_fd)
        self._made.add(absolute(target, target_fd))

    def _linked(self, source: Any, target: Any, dir_fd: int) -> None:
        self._moved(Path(absolute(target, dir_fd)).parent / os.fsdecode(source), target, -1, dir_fd)

    def _read(self, kind: Kind, target: Any, dir_fd: int | None = None) -> None:
        path = absolute(target, dir_fd)
        if not path or is_library(path) or self._is_made(path):
            return
        if kind != "modules" and not path.startswith(self._root):
            if path.startswith(_SYSTEM_FOLDERS) and not path.startswith("/dev/shm/"):
                return
            if _library_is_loading():
                return
        self._record(kind, path)

    def _record(self, kind: Kind, name: str) -> None:
        if (kind, name) not in self._states:
            state = self._states[kind, name] = current_state(kind, name)
            try:
                self._journal.write(json.encode(Dependency(kind, name, state)) + b"\n")
            except (UnicodeEncodeError, OSError):
                self._uncacheable = f"its reading of {name!a} could not be recorded"

    def _is_made(self, path: str) -> bool:
        return bool(self._made) and (
            path in self._made or any(str(folder) in self._made for folder in Path(path).parents)
        )

    def _read_variable(self, key: Any) -> None:
        if _author_asked():
            self._record("variable", os.fsdecode(key))

    def _listed_variables(self) -> None:
        if _author_asked():
            self._uncacheable = "it lists the environment variables"


def _caller() -> FrameType:
    frame = sys._getframe(1)
    while frame.f_code.co_filename in _OUR_FILES and frame.f_back:
        frame = frame.f_back
    return frame


def _author_asked() -> bool:
    """Libraries consult many variables that only describe the terminal."""
    frame = _caller()
    while frame.f_back and (
        frame.f_globals.get("__name__") in _GO_BETWEENS or frame.f_code.co_filename in _OUR_FILES
    ):
        frame = frame.f_back
    return not is_library(frame.f_code.co_filename)


def _library_is_loading() -> bool:
    """Whether a library's own import is at work, with none of the author's code above it."""
    frame: FrameType | None = _caller()
    while frame and is_library(frame.f_code.co_filename):
        if frame.f_code.co_name == "<module>":
            return True
        frame = frame.f_back
    return False
