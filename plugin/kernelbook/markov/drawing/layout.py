"""Lays a term out. Wires run straight; boxes and the arms of a copy stretch to meet them."""

from itertools import pairwise

from kernelbook.document.drawing import Shape
from kernelbook.markov.drawing.canvas import Canvas, Direction, extent
from kernelbook.markov.drawing.layers import Cell, Wire, layers_of
from kernelbook.markov.drawing.lettering import lettering
from kernelbook.markov.drawing.outlines import Outline
from kernelbook.markov.drawing.spacing import Spacing
from kernelbook.markov.terms import Conditional, Term

WIRE_GAP = 30.0
CELL_GAP = 15.0
ROW_GAP = 9.0
LEAD = 14.0  # of the wires at the two ends
END_SIZE, INNER_SIZE = 15.0, 12.5  # of the names of objects


class Layout:
    """Along the diagram, its rows take up 0 to `length`."""

    def __init__(self, term: Term, direction: Direction, *, unfold: bool = False) -> None:
        self.direction: Direction = direction
        self.layers = layers_of(term, unfold=unfold)
        self.cells = [cell for row in self.layers.rows for cell in row if cell.kind != "wire"]
        self.outlines: dict[Cell, Outline | Frame] = {
            cell: Frame(cell.term, direction, unfold)
            if isinstance(cell.term, Conditional)
            else Outline(cell.term, direction)
            for cell in self.cells
            if cell.term is not None
        }
        self.inner_names = {
            wire: lettering(wire.name, INNER_SIZE)
            for cell in self.cells
            for wire in cell.outputs
            if wire.from_box and wire not in self.layers.outputs
        }
        self._place_across()
        self._place_along()

    def _place_across(self) -> None:
        layers, spacing = self.layers, Spacing()
        wires = [*layers.inputs, *(wire for cell in self.cells for wire in cell.outputs)]
        at = {wire: spacing.variable() for wire in wires}
        edges = {cell: self._constrain(cell, at, spacing) for cell in self.cells}
        for row in layers.rows:
            sides = [edges.get(cell) or (at[cell.inputs[0]],) * 2 for cell in row]
            for (_, right), (left, _) in pairwise(sides):
                spacing.apart(right, left, CELL_GAP)
                spacing.align([right], [left], 0.01)
        for cut in (layers.inputs, *([w for c in row for w in c.outputs] for row in layers.rows)):
            for one, other in pairwise(cut):
                beside = self.inner_names.get(one)
                room = extent(beside, self.direction)[0] + 14 if beside else 0
                spacing.apart(at[one], at[other], max(WIRE_GAP, room))
                spacing.align([at[one]], [at[other]], 0.01)
        for end in (layers.inputs, layers.outputs):
            for pair in pairwise(end):
                room = sum(extent(lettering(w.name, END_SIZE), self.direction)[0] for w in pair)
                spacing.apart(at[pair[0]], at[pair[1]], room / 2 + 10)
        solved = spacing.solve()
        self.across = {wire: solved[variable] for wire, variable in at.items()}
        self.edges = {cell: (solved[left], solved[right]) for cell, (left, right) in edges.items()}

    def _constrain(self, cell: Cell, at: dict[Wire, int], spacing: Spacing) -> tuple[int, int]:
        """Tie a cell to its wires, and return the variables of its two edges."""
        inputs, outputs = [at[w] for w in cell.inputs], [at[w] for w in cell.outputs]
        if cell.kind == "end":
            return (inputs + outputs)[0], (inputs + outputs)[0]
        if cell.kind == "fork":
            (stem,), (left, right) = sorted((inputs, outputs), key=len)
            spacing.apart(left, stem, WIRE_GAP / 2)
            spacing.apart(stem, right, WIRE_GAP / 2)
            spacing.align([stem], [left, right], 30)
            return left, right
        left, right = spacing.variable(), spacing.variable()
        outline = self.outlines.get(cell)
        spacing.apart(left, right, outline.across if outline else 0)
        spacing.align([left], [right], 0.3 if outline else 0.02)
        for ports in filter(None, (inputs, outputs)):
            spacing.apart(left, ports[0], outline.port_margin if outline else 0)
            spacing.apart(ports[-1], right, outline.port_margin if outline else 0)
            if outline:
                spacing.align([ports[0], ports[-1]], [left, right], 100)
        if cell.kind == "crossing":
            for one, other in zip(inputs, outputs, strict=True):
                spacing.align([one], [other], 5)
        return left, right

    def _place_along(self) -> None:
        self.spans: dict[Cell, tuple[float, float]] = {}
        self.row_ends: dict[Wire, float] = {}
        low = self.length = 0.0
        for row in self.layers.rows:
            needs = {cell: self._need(cell) for cell in row if cell.kind != "wire"}
            depth = max(needs.values())
            for cell, need in needs.items():
                if cell in self.outlines:
                    slack = (depth - need) / 2
                    self.spans[cell] = low + slack, low + slack + need
                elif cell.kind == "crossing":
                    self.spans[cell] = low, low + depth
                else:  # a dot stays near the box that its single wire joins
                    start = low if len(cell.inputs) == 1 else low + depth - need
                    self.spans[cell] = start, start + need
            self.length = low + depth
            self.row_ends.update({w: self.length for cell in needs for w in cell.outputs})
            names = [self.inner_names[w] for c in needs for w in c.outputs if w in self.inner_names]
            low = self.length + max([ROW_GAP, *(extent(n, self.direction)[1] + 10 for n in names)])

    def _need(self, cell: Cell) -> float:
        left, right = self.edges[cell]
        if cell in self.outlines:
            return self.outlines[cell].along
        if cell.kind == "fork":
            return min(0.42 * (right - left) + 3, 32)
        return min(16 + 0.4 * (right - left), 64) if cell.kind == "crossing" else 8

    def draw(self, start: float, end: float) -> Canvas:
        """The diagram, with its inputs drawn from `start` and its outputs up to `end`."""
        canvas = Canvas(self.direction)
        starts = dict.fromkeys(self.layers.inputs, start)
        ends = dict.fromkeys(self.layers.outputs, end)
        for cell in self.cells:
            arrive, leave = self._draw_cell(canvas, cell)
            ends.update(dict.fromkeys(cell.inputs, arrive))
            starts.update(dict.fromkeys(cell.outputs, leave))
        for wire, across in self.across.items():
            canvas.line((across, starts[wire]), (across, ends[wire]))
        for wire, name in self.inner_names.items():
            wide, long = extent(name, self.direction)
            centre = self.across[wire] + 4 + wide / 2, self.row_ends[wire] + 4.5 + long / 2
            canvas.label(name, centre, quiet=True)
        return canvas

    def _draw_cell(self, canvas: Canvas, cell: Cell) -> tuple[float, float]:
        """Returns where the cell's inputs end and where its outputs start."""
        (left, right), (low, high) = self.edges[cell], self.spans[cell]
        inputs, outputs = ([self.across[w] for w in side] for side in (cell.inputs, cell.outputs))
        if outline := self.outlines.get(cell):
            outline.draw(canvas, left, right, low)
            if isinstance(outline, Frame):
                outline.connect(canvas, (left + right) / 2, low, inputs, outputs)
        elif cell.kind == "end":
            low = high = low + 4 if inputs else high - 4
            canvas.dots.append((left, low))
        elif cell.kind == "crossing":
            for source, across in zip(cell.sources, outputs, strict=True):
                canvas.slide((inputs[source], low), (across, high))
        else:
            (stem,), arms = sorted((inputs, outputs), key=len)
            root, tip = (low + 2, high) if len(outputs) == 2 else (high - 2, low)
            canvas.dots.append((stem, root))
            for arm in arms:
                bend = (stem + 0.58 * (arm - stem), root), (arm, tip - 0.58 * (tip - root))
                canvas.curve((stem, root), *bend, (arm, tip))
            low, high = (root, high) if len(outputs) == 2 else (low, root)
        return low, high


class Frame:
    """A conditional that has no name: its joint in a frame, with the given wires bent back."""

    port_margin = 10.0
    _PAD, _LANE, _RUN, _RISE = 11.0, 14.0, 30.0, 6.0

    def __init__(self, term: Conditional, direction: Direction, unfold: bool) -> None:
        self.inner, self.given = Layout(term.joint, direction, unfold=unfold), len(term.given)
        self.picture = self.inner.draw(0, self.inner.length + self._RISE)
        (self.left, _), (right, _) = self.picture.bounds()
        self.lanes = self.given * self._LANE
        self.across = right - self.left + self.lanes + 2 * self._PAD
        self.along = self.inner.length + self._RISE + 2 * self._RUN + self.lanes

    def draw(self, canvas: Canvas, left: float, right: float, low: float) -> None:
        high = low + self.along
        corners = [(left, low), (right, low), (right, high), (left, high)]
        canvas.shapes.append(Shape.polygon("frame", corners))

    def connect(
        self, canvas: Canvas, middle: float, low: float, inputs: list[float], outputs: list[float]
    ) -> None:
        shift = middle - self.across / 2 + self._PAD + self.lanes - self.left
        floor = low + self._RUN
        top = floor + self.inner.length + self._RISE
        canvas.paste(self.picture, shift, floor)
        layers = self.inner.layers
        reads, makes = (
            [self.inner.across[wire] + shift for wire in side]
            for side in (layers.inputs, layers.outputs)
        )
        # The first given wire takes the outermost lane, so that the lanes are in the wires' order.
        lanes = [self.left + shift - self.lanes + at * self._LANE for at in range(self.given)]
        for outer, inner in zip(inputs, lanes + reads, strict=True):
            canvas.slide((outer, low), (inner, floor))
        for lane, made in zip(lanes, makes, strict=False):
            reach = top + min(0.55 * (made - lane), 26 + self.lanes)
            canvas.line((lane, floor), (lane, top))
            canvas.curve((lane, top), (lane, reach), (made, reach), (made, top))
        for made, outer in zip(makes[self.given :], outputs, strict=True):
            canvas.line((made, top), (made, top + self.lanes))
            canvas.slide((made, top + self.lanes), (outer, low + self.along))
