"""Watches where the author's own modules are looked for and found."""

import sys
from collections.abc import Callable
from importlib import machinery
from types import ModuleType

from kernelbook.document.dependencies import Kind


def watch_local_imports(
    is_library: Callable[[str], bool], read: Callable[[Kind, str], None]
) -> None:
    """Tell `read` of each folder searched and each module found, outside the libraries."""

    class Finder(machinery.FileFinder):
        def find_spec(
            self, fullname: str, target: ModuleType | None = None
        ) -> machinery.ModuleSpec | None:
            read("modules", self.path)
            spec = super().find_spec(fullname, target)
            if spec and spec.origin:
                read("file", spec.origin)  # a compiled extension is not opened by Python
            return spec

    find = Finder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    )

    def hook(folder: str) -> object:
        if is_library(folder):
            raise ImportError(folder)
        read("modules", folder)
        return find(folder)

    sys.path_hooks.insert(0, hook)  # type: ignore[arg-type]
    for folder in list(sys.path_importer_cache):
        if not is_library(folder):
            del sys.path_importer_cache[folder]
