"""An axis of a plot: its span and its ticks."""

import math
from collections.abc import Iterable

from msgspec import Struct


class Axis(Struct):
    low: float
    high: float

    @classmethod
    def covering(cls, values: Iterable[float], margin: float = 0) -> "Axis":
        """The span of the values, with a margin at each end that is not zero."""
        numbers = list(values) or [0.0]
        low, high = min(numbers), max(numbers)
        if high - low <= max(abs(high) * 1e-13, 1e-300):
            spare = max(abs(high) / 10, 1e-300) if high else 1
            return cls(low - spare if low else 0, high + spare)
        spare = high * margin - low * margin
        return cls(low - spare if low else 0, high + spare if high else 0)

    def fraction(self, value: float) -> float:
        return (value / 2 - self.low / 2) / (self.high / 2 - self.low / 2)

    def ticks(self, *, whole: bool = False) -> list[tuple[float, str]]:
        """Three to seven round numbers, each with its text."""
        rough = self.high / 6 - self.low / 6
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough * 0.999)
        step = max(step, 1) if whole else step
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        largest, finest = max(-self.low, self.high), math.floor(math.log10(step) + 1e-9)
        if 1e-3 <= largest < 1e6:
            spec = f".{max(0, -finest)}f"
        else:
            spec = f".{max(0, math.floor(math.log10(largest)) - finest)}e"
        return [
            (n * step, _tidy(format(n * step, spec)) if n else "0") for n in range(first, last + 1)
        ]


def _tidy(number: str) -> str:
    mantissa, _, exponent = number.partition("e")
    return (f"{mantissa}e{int(exponent)}" if exponent else mantissa).replace("-", "−")
