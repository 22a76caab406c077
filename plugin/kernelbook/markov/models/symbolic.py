"""Simplification of the SymPy entries of a table."""

from functools import lru_cache
from typing import Any

import sympy as sp


def expression(entry: Any) -> Any:
    """A number or expression for SymPy. Floats would not cancel, so they become fractions."""
    entry = sp.sympify(entry, strict=True)
    return sp.nsimplify(entry, rational=True) if entry.has(sp.Float) else entry


@lru_cache(maxsize=4096, typed=True)
def shortest(entry: Any) -> Any:
    """The entry as it was computed, which shows its origin, unless cancelling halves its length."""
    entry = sp.sympify(entry, strict=True)
    if entry.is_Atom:
        return entry
    rational = not entry.atoms(sp.Function) and all(
        power.exp.is_Integer for power in entry.atoms(sp.Pow)
    )
    cancelled = sp.cancel(entry) if rational else sp.simplify(entry)
    if cancelled.is_Atom:
        return cancelled
    short = min(sp.factor(cancelled), cancelled, key=sp.count_ops)
    return short if 2 * sp.count_ops(short) <= sp.count_ops(entry) else entry
