"""Under `serve`, notices when something that a page read has changed."""

import os
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path

from kernelbook.document.dependencies import Dependency, current_state

_INTERVAL = 0.3  # seconds


class Watcher:
    """Rewrites the file `signal` on each change, for a server that watches files."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="kernelbook-")
        self.signal = Path(self._folder.name, "changes")
        self.signal.touch()
        self._seen: dict[Dependency, object] = {}
        self._changed_in_build: set[str] = set()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def follow(self, dependencies: Iterable[Dependency]) -> None:
        """Watch what the build that has just ended read."""
        self._seen = {d: _glance(d) for d in dependencies if d.kind != "variable"}
        changed = {d.name for d in self._seen if current_state(d.kind, d.name) != d.state}
        # A file that changes in every build is one that a page writes itself.
        if changed - self._changed_in_build:
            self._ring()
        self._changed_in_build = changed

    def pause(self) -> None:
        self._seen = {}

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._folder.cleanup()

    def _poll(self) -> None:
        while not self._closed.wait(_INTERVAL):
            seen = self._seen
            if any(_glance(d) != before for d, before in seen.items()) and seen is self._seen:
                self.pause()
                self._ring()

    def _ring(self) -> None:
        with self.signal.open("a") as signal:
            signal.write(".")


def _glance(dependency: Dependency) -> object:
    """Something cheap that changes when the dependency does."""
    if dependency.kind not in ("file", "tree"):
        return current_state(dependency.kind, dependency.name)
    path = Path(dependency.name)
    try:
        paths = [path, *path.rglob("*")] if dependency.kind == "tree" else [path]
        return [(s.st_ino, s.st_ctime_ns, s.st_mtime_ns, s.st_size) for s in map(os.stat, paths)]
    except OSError:
        return None
