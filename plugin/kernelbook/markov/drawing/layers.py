"""A term as rows of cells, in the order in which it was written.

A swap is a cell too, so the rows form a planar picture and wires cross only where the term says.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from kernelbook.document import KernelbookError
from kernelbook.markov.terms import (
    Cocopy,
    Codiscard,
    Compose,
    Copy,
    Discard,
    Identity,
    Named,
    Swap,
    Tensor,
    Term,
    bottom_up,
)

MAX_CELLS = 3000  # counting each wire once in each row
MAX_PARTS = 20_000


class TooLargeToDraw(KernelbookError):
    def __init__(self) -> None:
        super().__init__(
            f"the diagram is too large to read (over {MAX_CELLS:,} boxes and pieces of wire); "
            "give its parts names, which are drawn as single boxes"
        )


@dataclass(eq=False)
class Wire:
    name: str
    from_box: bool = False


@dataclass(eq=False)
class Cell:
    kind: Literal["wire", "box", "fork", "end", "crossing"]
    inputs: list[Wire]
    outputs: list[Wire]
    term: Term | None = None  # of a box
    sources: list[int] = field(default_factory=list)  # of a crossing: the input of each output


@dataclass
class Layers:
    inputs: list[Wire]
    rows: list[list[Cell]]
    outputs: list[Wire]


def layers_of(term: Term, *, unfold: bool = False) -> Layers:
    heights = _heights(term, unfold)
    if heights[id(term)] + len(term.dom) + len(term.cod) > MAX_CELLS:
        raise TooLargeToDraw
    inputs = [Wire(name) for name in term.dom.names]
    layers = Layers(inputs, [[] for _ in range(heights[id(term)])], [])
    # Each part fills the rows from `low` up to `high`; its wires run on through those left over.
    pending: list[tuple[Term, Iterator[Wire], list[Wire], int, int]] = [
        (term, iter(inputs), layers.outputs, 0, len(layers.rows))
    ]
    cells = 0
    for _ in range(MAX_PARTS):
        if not pending:
            return layers
        part, source, sink, low, high = pending.pop()
        if isinstance(part, Compose):
            middle: list[Wire] = []
            cut = low + heights[id(part.first)]
            pending.append((part.second, iter(middle), sink, cut, high))
            pending.append((part.first, source, middle, low, cut))
        elif isinstance(part, Tensor):
            pending += (part.right, source, sink, low, high), (part.left, source, sink, low, high)
        elif isinstance(part, Named) and unfold:
            pending.append((part.body, source, sink, low, high))
        else:
            wires = list(islice(source, len(part.dom)))
            rows = _rows(part, wires)
            wires = [wire for cell in rows[-1] for wire in cell.outputs] if rows else wires
            rows += [[Cell("wire", [w], [w]) for w in wires] for _ in range(low + len(rows), high)]
            for at, row in enumerate(rows, low):
                layers.rows[at] += row
                cells += len(row)
            if cells > MAX_CELLS:
                break
            sink += wires
    raise TooLargeToDraw


def _heights(term: Term, unfold: bool) -> dict[int, int]:
    def leaf(part: Term) -> int:
        return len(_rows(part, [Wire(name) for name in part.dom.names]))

    heights: dict[int, int] = {}
    for part, inner in bottom_up(term, lambda part: unfold and isinstance(part, Named)):
        below = [heights[id(each)] for each in inner]
        heights[id(part)] = (
            (max if isinstance(part, Tensor) else sum)(below) if inner else leaf(part)
        )
        if len(heights) > MAX_PARTS:
            raise TooLargeToDraw
    return heights


def _rows(part: Term, wires: list[Wire]) -> list[list[Cell]]:
    """The rows of a term that has no parts."""
    made = [Wire(name) for name in part.cod.names]
    if isinstance(part, Identity):
        return []
    if isinstance(part, Swap):
        split = len(part.left)
        if split in (0, len(wires)):
            return []
        return [[Cell("crossing", wires, made, sources=[*range(split, len(wires)), *range(split)])]]
    if isinstance(part, Discard | Codiscard):
        row = [Cell("end", [w], []) for w in wires] + [Cell("end", [], [w]) for w in made]
        return [row] if row else []
    if isinstance(part, Copy):
        forks = [Cell("fork", [wire], [Wire(wire.name), Wire(wire.name)]) for wire in wires]
        if len(forks) <= 1:
            return [forks] if forks else []
        arms = [arm for fork in forks for arm in fork.outputs]
        order = [*range(0, len(arms), 2), *range(1, len(arms), 2)]
        return [forks, _sorted_row(arms, order)]
    if isinstance(part, Cocopy):
        count = len(made)
        rows = []
        if count > 1:
            rows.append(_sorted_row(wires, [at + k for at in range(count) for k in (0, count)]))
            wires = [wire for cell in rows[0] for wire in cell.outputs]
        forks = [Cell("fork", wires[2 * at : 2 * at + 2], [made[at]]) for at in range(count)]
        return [*rows, forks] if forks else []
    for wire in made:
        wire.from_box = True
    return [[Cell("box", wires, made, part)]]


def _sorted_row(wires: list[Wire], order: list[int]) -> list[Cell]:
    """A row that puts `wires` in `order`, which leaves the first and the last in place."""
    first, last = (Cell("wire", [wire], [wire]) for wire in (wires[0], wires[-1]))
    outputs = [Wire(wires[at].name) for at in order[1:-1]]
    middle = Cell("crossing", wires[1:-1], outputs, sources=[at - 1 for at in order[1:-1]])
    return [first, middle, last]
