"""The exact numbers that results are given in."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, Self

from kernelbook.document.labels import format_number, tex_of


def _closed(operation: Callable[..., Any]) -> Any:
    def method(*operands: Any) -> Any:
        result = operation(*operands)
        return Exact(result) if isinstance(result, Fraction) else result

    return method


class Exact(Fraction):
    """A `Fraction` that typesets itself and takes f-string formats such as `.1%`."""

    __slots__ = ()

    __add__, __radd__ = _closed(Fraction.__add__), _closed(Fraction.__radd__)
    __sub__, __rsub__ = _closed(Fraction.__sub__), _closed(Fraction.__rsub__)
    __mul__, __rmul__ = _closed(Fraction.__mul__), _closed(Fraction.__rmul__)
    __truediv__, __rtruediv__ = _closed(Fraction.__truediv__), _closed(Fraction.__rtruediv__)
    __pow__, __neg__ = _closed(Fraction.__pow__), _closed(Fraction.__neg__)
    __abs__, __round__ = _closed(Fraction.__abs__), _closed(Fraction.__round__)

    @classmethod
    def in_lowest_terms(cls, numerator: int, denominator: int) -> Self:
        """Skips the search for a common factor, which dominates the time for long numbers."""
        made: Any = object.__new__(cls)  # `Fraction` has no public way to do so
        made._numerator, made._denominator = numerator, denominator
        return made  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return str(self)

    def __format__(self, spec: str) -> str:
        whole = self.denominator == 1
        return format(self.numerator, spec) if whole else format_number(Fraction(self), spec)

    def _repr_latex_(self) -> str:
        return f"${tex_of(Fraction(self)) or self}$"
