"""A string diagram after layout: geometry, with no colours or markup.

Lengths are CSS pixels, and y grows downwards.
"""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from kernelbook.document.labels import Label

Point = tuple[float, float]
Kind = Literal["wire", "box", "deterministic", "frame", "flag"]  # all but a wire are closed


class Shape(Struct, array_like=True):
    """A path. After its start, a step of one point is a line and one of three a Bézier curve."""

    kind: Kind
    start: Point
    steps: list[list[Point]]

    @staticmethod
    def polygon(kind: Kind, corners: Sequence[Point]) -> "Shape":
        return Shape(kind, corners[0], [[corner] for corner in corners[1:]])

    def mapped(self, move: Callable[[Point], Point]) -> "Shape":
        return Shape(self.kind, move(self.start), [list(map(move, step)) for step in self.steps])


class Glyphs(Struct, array_like=True):
    """Characters of the math font, from the left end of their baseline."""

    text: str
    x: float
    y: float
    size: float
    quiet: bool = False


class Drawing(Struct, tag=True):
    width: float
    height: float
    shapes: list[Shape] = []
    dots: list[Point] = []
    glyphs: list[Glyphs] = []
    description: Label = ""
