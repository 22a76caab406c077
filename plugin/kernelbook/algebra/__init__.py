"""A sound checker for mathematics, written in TeX or as SymPy expressions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernelbook.algebra.deadline import OutOfTime, time_limit

if TYPE_CHECKING:
    from kernelbook.algebra.checker import Checker, check
    from kernelbook.algebra.printing import tex

__all__ = ["Checker", "OutOfTime", "check", "tex", "time_limit"]

# Printing needs SymPy but no checker, and checking TeX seldom needs SymPy.
_HOMES = {"Checker": "checker", "check": "checker", "tex": "printing"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
