"""Imports of the author's own modules, always from their source."""

import sys
from collections.abc import Callable
from importlib import machinery
from types import CodeType, ModuleType


class _SourceLoader(machinery.SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Bytecode is judged fresh by size and time alone, and writing it would litter `docs`.
        return self.source_to_code(self.get_data(self.path), self.path)


def watch_local_imports(is_library: Callable[[str], bool], searched: Callable[[str], None]) -> None:
    """Call `searched` with each folder, outside the libraries, in which an import looks."""

    class Finder(machinery.FileFinder):
        def find_spec(
            self, fullname: str, target: ModuleType | None = None
        ) -> machinery.ModuleSpec | None:
            searched(self.path)
            return super().find_spec(fullname, target)

    find = Finder.path_hook(
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_SourceLoader, machinery.SOURCE_SUFFIXES),
    )

    def hook(folder: str) -> object:
        if is_library(folder):
            raise ImportError(folder)
        searched(folder)
        return find(folder)

    sys.path_hooks.insert(0, hook)  # type: ignore[arg-type]
    for folder in list(sys.path_importer_cache):
        if not is_library(folder):
            del sys.path_importer_cache[folder]
