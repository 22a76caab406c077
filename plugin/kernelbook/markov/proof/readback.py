"""From a graph back to a term that draws well: boxes in rows, few copies and few swaps."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import groupby
from operator import matmul, rshift

from kernelbook.markov.graph import Graph, Node
from kernelbook.markov.terms import Copy, Discard, Identity, Object, Swap, Term


def term_of(graph: Graph, shown: Callable[[Node], Term] = lambda node: node.box) -> Term:
    """A term with this graph, in which each node appears as `shown(node)`."""
    return _Reader(graph, shown).term()


class _Reader:
    """Builds the term from its outputs backwards, so that each wire starts where it is needed."""

    def __init__(self, graph: Graph, shown: Callable[[Node], Term]) -> None:
        self.graph, self.shown, self.types = graph, shown, graph.types()
        self.row = list(graph.outputs)  # the wires that enter what has been built
        self.layers: list[Term] = []
        self.readers = Counter(wire for node in graph.nodes for wire in node.inputs)

    def term(self) -> Term:
        source = {wire: node for node in self.graph.nodes for wire in node.outputs}
        candidates = self.graph.nodes
        while ready := [n for n in candidates if not any(self.readers[w] for w in n.outputs)]:
            self.prepend(ready)
            feeding = (source[wire] for node in ready for wire in node.inputs if wire in source)
            candidates = tuple({node.outputs: node for node in feeding}.values())
        self.gather(list(self.graph.inputs))
        return reduce(rshift, reversed(self.layers)) if self.layers else Identity(self.graph.dom)

    def prepend(self, nodes: Sequence[Node]) -> None:
        """Put a row of boxes before the term, each where its outputs are read on average."""
        made = {wire for node in nodes for wire in node.outputs}
        places: list[tuple[float, Node | int]] = [
            (at, wire) for at, wire in enumerate(self.row) if wire not in made
        ]
        read_at = _places(self.row)
        for node in nodes:
            reads = [at for wire in node.outputs for at in read_at.get(wire, ())]
            places.append((sum(reads) / len(reads) if reads else len(self.row), node))
            self.readers.subtract(node.inputs)
        cells = [cell for _, cell in sorted(places, key=lambda place: place[0])]
        self.gather([w for c in cells for w in (c.outputs if isinstance(c, Node) else [c])])
        self.layers.append(
            _product([self.shown(c) if isinstance(c, Node) else self.wire(c) for c in cells])
        )
        self.row = [w for c in cells for w in (c.inputs if isinstance(c, Node) else [c])]

    def gather(self, wanted: list[int]) -> None:
        """Copy, discard and swap the wires `wanted` into the present row."""
        places = _places(wanted)
        # A wire that passes by more than once keeps its strands apart.
        origins = [
            places[wire].pop(0) if len(places[wire]) > 1 else places[wire][0] for wire in self.row
        ]
        self.sort(origins, wanted)
        uses = Counter(origins)
        fans = [self.fan(wire, uses[at]) for at, wire in enumerate(wanted)]
        if not all(isinstance(fan, Identity) for fan in fans):
            self.layers.append(_product(fans))

    def sort(self, origins: list[int], wanted: list[int]) -> None:
        """Undo the disorder of `origins` with rows of swaps. No two wires cross twice."""

        def bundle(start: int, end: int) -> Object:
            return Object(*(self.types[wanted[origin]] for origin in origins[start:end]))

        while origins != sorted(origins):
            cells: list[Term] = []
            done = 0
            for cut in range(1, len(origins)):
                if cut <= done or origins[cut - 1] <= origins[cut]:
                    continue
                start, end = cut - 1, cut + 1
                while start > done and origins[cut] < origins[start - 1] <= origins[start]:
                    start -= 1
                while end < len(origins) and origins[end - 1] <= origins[end] < origins[start]:
                    end += 1
                cells += Identity(bundle(done, start)), Swap(bundle(cut, end), bundle(start, cut))
                origins[start:end] = origins[cut:end] + origins[start:cut]
                done = end
            cells.append(Identity(bundle(done, len(origins))))
            self.layers.append(_product([cell for cell in cells if cell.dom]))

    def fan(self, wire: int, uses: int) -> Term:
        kind = self.wire(wire).dom
        if uses <= 1:
            return Identity(kind) if uses else Discard(kind)
        if uses == 2:
            return Copy(kind)
        return Copy(kind) >> self.fan(wire, uses // 2) @ self.fan(wire, uses - uses // 2)

    def wire(self, wire: int) -> Term:
        return Identity(Object(self.types[wire]))


def _places(wires: list[int]) -> dict[int, list[int]]:
    places: dict[int, list[int]] = {}
    for at, wire in enumerate(wires):
        places.setdefault(wire, []).append(at)
    return places


def _product(cells: Sequence[Term]) -> Term:
    """The product of `cells`, with neighbouring identities joined."""
    joined: list[Term] = []
    for idle, group in groupby(cells, key=lambda cell: isinstance(cell, Identity)):
        run = list(group)
        joined += [Identity(reduce(matmul, (cell.dom for cell in run)))] if idle else run
    return reduce(matmul, joined) if joined else Identity()
