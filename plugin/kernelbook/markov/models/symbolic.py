"""Simplification of the SymPy entries of a table."""

from functools import cache, lru_cache
from typing import Any

import sympy as sp
from flint import fmpz_mpoly_ctx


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
    if (ratio := _as_ratio(entry)) is None:
        short = sp.simplify(entry)
    elif sum(map(len, ratio)) > 4 * sp.count_ops(entry):
        return entry
    else:
        symbols = _symbols(entry)
        short = _written(ratio[0], symbols) / _written(ratio[1], symbols)
    return short if 2 * sp.count_ops(short) <= sp.count_ops(entry) else entry


def _symbols(entry: Any) -> list[Any]:
    return sorted(entry.free_symbols, key=sp.default_sort_key)


def _as_ratio(entry: Any) -> tuple[Any, Any] | None:
    """A rational function in lowest terms, by FLINT: SymPy is slow with many symbols."""
    symbols = _symbols(entry)
    ring = fmpz_mpoly_ctx.get(("x", max(1, len(symbols))))
    generators, one = dict(zip(symbols, ring.gens(), strict=False)), ring.constant(1)

    @cache
    def read(part: Any) -> tuple[Any, Any]:
        if part.is_Rational:
            return one * part.p, one * part.q
        if part.is_Pow and part.exp.is_Integer:
            top, bottom = read(part.base)[:: 1 if part.exp > 0 else -1]
            return top ** abs(part.exp.p), bottom ** abs(part.exp.p)
        if not (part.is_Add or part.is_Mul):
            return generators[part], one
        top, bottom = read(part.args[0])
        for up, down in map(read, part.args[1:]):
            top, bottom = top * down + up * bottom if part.is_Add else top * up, bottom * down
            shared = top.gcd(bottom)
            top, bottom = top / shared, bottom / shared
        return top, bottom

    try:
        return read(entry)
    except KeyError:  # a part that is not a rational function, such as a root
        return None


def _written(polynomial: Any, symbols: list[Any]) -> Any:
    """A polynomial for SymPy: factored, unless it is shorter as a sum."""

    def expanded(part: Any) -> Any:
        return sp.Add(
            *(
                sp.Mul(int(coefficient), *map(pow, symbols, map(int, powers)))
                for powers, coefficient in part.terms()
            )
        )

    constant, factors = polynomial.factor()
    factored = sp.Mul(int(constant), *(expanded(part) ** int(power) for part, power in factors))
    return min(factored, expanded(polynomial), key=sp.count_ops)
