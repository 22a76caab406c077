"""The outline of a box: a rectangle, or a triangle for a state or an effect."""

from typing import Literal

from kernelbook.document.drawing import Point, Shape
from kernelbook.markov.drawing.canvas import Canvas, Direction, extent
from kernelbook.markov.drawing.lettering import lettering
from kernelbook.markov.terms import Box, Named, Term

LABEL_SIZE = 17.0
_WIDEST_IN_A_TRIANGLE = 24.0


class Outline:
    """Knows the least room that it needs, and draws itself in the room that it gets."""

    port_margin = 11.0

    def __init__(self, term: Term, direction: Direction) -> None:
        self.label = lettering(term.name if isinstance(term, Box | Named) else term.tex, LABEL_SIZE)
        self.kind: Literal["box", "deterministic"] = (
            "deterministic" if isinstance(term, Box) and term.deterministic else "box"
        )
        self.pointed = bool(term.dom) != bool(term.cod)
        self.is_state = not term.dom
        across, along = extent(self.label, direction)
        self.depth = along + 8  # of the part that holds the label
        self.shoulder = 0.0
        if not self.pointed:
            self.across, self.along = max(across + 14, 30), max(along + 12, 27)
        elif max(across, along) <= _WIDEST_IN_A_TRIANGLE:
            self.along = along + 19
            self.across = max((across + 7) * self.along / (self.along - along - 2), 40)
        else:  # a triangle around a long label would be vast, so it gets straight sides
            self.shoulder = self.depth
            self.across, self.along = max(across + 14, 30), self.depth + 12

    def draw(self, canvas: Canvas, left: float, right: float, low: float) -> None:
        high, middle = low + self.along, (left + right) / 2
        corners: list[Point] = [(left, low), (right, low), (right, high), (left, high)]
        centre = (low + high) / 2
        if self.pointed:
            base, tip, inwards = (high, low, -1) if self.is_state else (low, high, 1)
            shoulder, centre = base + inwards * self.shoulder, base + inwards * self.depth / 2
            corners = [(left, base), (right, base), (right, shoulder), (middle, tip)]
            corners.append((left, shoulder))
        canvas.shapes.append(Shape.polygon(self.kind, corners))
        canvas.label(self.label, (middle, centre))
