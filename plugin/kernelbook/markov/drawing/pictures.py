"""Finished string diagrams, alone or side by side."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import get_args

from kernelbook.document import Diagrams, KernelbookError, Link, Phrase, Showable, literal, suggest
from kernelbook.document.drawing import Drawing, Shape
from kernelbook.markov.drawing.canvas import Direction, extent
from kernelbook.markov.drawing.layout import END_SIZE, LEAD, Layout
from kernelbook.markov.drawing.lettering import lettering
from kernelbook.markov.terms import Named, Term

_SHORTEST = 24.0  # so that a bare wire reads as one
_LONGEST_DESCRIPTION = 600


class Picture(Showable):
    def __init__(self, diagrams: Diagrams) -> None:
        self._diagrams = diagrams

    def exhibit(self) -> Diagrams:
        return self._diagrams


def draw(
    *terms: Term,
    direction: Direction = "up",
    flag: bool = False,
    unfold: bool = False,
    titles: Sequence[str] = (),
) -> Picture:
    """Terms side by side, over their `titles` (TeX). A name alone is drawn with its definition."""
    if not terms or not all(isinstance(term, Term) for term in terms):
        raise KernelbookError(
            "draw takes one or more terms, such as Box('f', X, Y); for a channel, use its .draw()"
        )
    shown = list(terms)
    if len(terms) == 1:
        while isinstance(last := shown[-1], Named):
            shown.append(last.body)
    is_definition = len(shown) > len(terms)
    if is_definition and unfold:
        shown[1:-1] = []
    layouts = [
        Layout(term, _direction(direction), unfold=unfold and (at > 0 or not is_definition))
        for at, term in enumerate(shown)
    ]
    if terms[1:] and not titles:
        titles = [term.tex for term in terms]
    pictures = _finished(shown, layouts, flag, titles)
    links = [Link(each, ":=" if at and is_definition else "") for at, each in enumerate(pictures)]
    return Picture(Diagrams(links))


def drawings(terms: Sequence[Term], direction: Direction, flag: bool) -> list[Drawing]:
    """Diagrams of one length, so that their ends line up. Only the first has the flag."""
    layouts = [Layout(term, _direction(direction)) for term in terms]
    return _finished(terms, layouts, flag, ())


def _direction(direction: Direction) -> Direction:
    if direction not in get_args(Direction):
        raise KernelbookError(
            f"unknown direction `{direction}`; {suggest(str(direction), get_args(Direction))}"
        )
    return direction


def _finished(
    terms: Sequence[Term], layouts: Sequence[Layout], flag: bool, titles: Sequence[str]
) -> list[Drawing]:
    direction = layouts[0].direction
    longest = max(_SHORTEST, *(layout.length for layout in layouts))
    before, after = (
        max((LEAD + 5 + extent(lettering(n, END_SIZE), direction)[1] for n in names), default=0)
        for names in (
            [n for t in terms for n in t.dom.names],
            [n for t in terms for n in t.cod.names],
        )
    )
    pictures: list[Drawing] = []
    for term, layout, title in zip(terms, layouts, chain(titles, repeat("")), strict=False):
        length = max(_SHORTEST, layout.length) if direction == "right" else longest
        # A diagram with wires at one end only keeps its boxes near that end.
        share = 0.5 if bool(term.dom) == bool(term.cod) else 0.75 if term.cod else 0.25
        start = -(length - layout.length) * share
        end = start + length
        canvas = layout.draw(start - LEAD, end + LEAD)
        for wires, edge, outwards in (
            (layout.layers.inputs, start - LEAD, -1),
            (layout.layers.outputs, end + LEAD, 1),
        ):
            for wire in wires:
                name = lettering(wire.name, END_SIZE)
                reach = 5 + extent(name, direction)[1] / 2
                canvas.label(name, (layout.across[wire], edge + outwards * reach))
        if not canvas.shapes:  # the identity of I, by custom an empty frame
            corners = [(0, start), (_SHORTEST, start), (_SHORTEST, end), (0, end)]
            canvas.shapes.append(Shape.polygon("frame", corners))
        pictures.append(
            canvas.drawing(
                _description(term, direction),
                (start - before, end + after),
                flag=flag and not pictures,
                title=lettering(title, END_SIZE) if title else None,
            )
        )
    return pictures


def _description(term: Term, direction: Direction) -> Phrase:
    formula = str(term)
    if len(formula) > _LONGEST_DESCRIPTION:
        formula = formula[:_LONGEST_DESCRIPTION] + "…"
    texts = (literal(text) for text in (formula, str(term.dom), str(term.cod)))
    return Phrase("markov.diagram", (*texts, Phrase(f"markov.{direction}")))
