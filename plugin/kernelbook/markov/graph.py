"""A term as a hypergraph, and the normal form that decides equality.

A wire is a number. It has one source and any number of readers, so copying, discarding and
swapping leave no trace, and the comonoid axioms hold by construction.
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from kernelbook.document import KernelbookError
from kernelbook.markov.terms import (
    Box,
    Compose,
    Conditional,
    Copy,
    Discard,
    Generator,
    Identity,
    Named,
    Object,
    Swap,
    Tensor,
    Term,
)

MAX_PARTS = 2_000_000  # a term that reuses its own parts can be exponentially large

Key = tuple[tuple[tuple[int, tuple[int, ...]], ...], tuple[int, ...]]


class Node(NamedTuple):
    box: Generator
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]


class Graph(NamedTuple):
    """Wires `0 … len(dom) - 1` are the inputs. Each node comes after those that it reads."""

    dom: Object
    cod: Object
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]  # may repeat a wire, or name an input

    @property
    def inputs(self) -> tuple[int, ...]:
        return tuple(range(len(self.dom)))

    def types(self) -> dict[int, str]:
        """The name of the object that each wire carries."""
        types = dict(enumerate(self.dom.names))
        for node in self.nodes:
            types.update(zip(node.outputs, node.box.cod.names, strict=True))
        return types


class Symbols:
    """Numbers generators, so that two get one number exactly when they are the same generator."""

    def __init__(self, folded: Container[str] = ()) -> None:
        self.folded = folded
        self._numbers: dict[object, int] = {}
        self._known: dict[int, tuple[int, Generator]] = {}  # holding the box keeps its id unique

    def __call__(self, box: Generator) -> int:
        if (known := self._known.get(id(box))) is None:
            what: object
            if isinstance(box, Box):
                what = box.name, box.deterministic
            elif isinstance(box, Conditional):
                what = len(box.given), self.key_of(box.joint)
            else:
                what = "named", box.name, box.body.tex
            number = self._numbers.setdefault(
                (what, box.dom.names, box.cod.names), len(self._numbers)
            )
            known = self._known[id(box)] = number, box
        return known[0]

    def key(self, normal: Graph) -> Key:
        """The same for two normal forms of one type exactly when they are equal."""
        return tuple([(self(node.box), node.inputs) for node in normal.nodes]), normal.outputs

    def census(self, graph: Graph) -> Counter[int]:
        return Counter(self(node.box) for node in graph.nodes)

    def key_of(self, term: Term) -> Key:
        return self.key(normalize(graph_of(term, folded=self.folded)))


def is_deterministic(box: Generator) -> bool:
    return isinstance(box, Box) and box.deterministic


def upstream(nodes: tuple[Node, ...], wires: Iterable[int]) -> set[int]:
    """The positions of the nodes that `wires` depend on."""
    needed, found = set(wires), set()
    for position in reversed(range(len(nodes))):
        if not needed.isdisjoint(nodes[position].outputs):
            found.add(position)
            needed.update(nodes[position].inputs)
    return found


def graph_of(term: Term, *, folded: Container[str] = ()) -> Graph:
    """Every box of `term`, as written. A name in `folded` stays one node."""
    nodes: list[Node] = []
    outputs: list[int] = []
    fresh = len(term.dom)
    pending: list[tuple[Term, Iterator[int], list[int]]] = [(term, iter(range(fresh)), outputs)]
    for _ in range(MAX_PARTS):
        if not pending:
            return Graph(term.dom, term.cod, tuple(nodes), tuple(outputs))
        part, source, sink = pending.pop()
        if type(part) is Compose:
            middle: list[int] = []
            pending += (part.second, iter(middle), sink), (part.first, source, middle)
        elif type(part) is Tensor:
            pending += (part.right, source, sink), (part.left, source, sink)
        elif type(part) is Named and part.name not in folded:
            pending.append((part.body, source, sink))
        else:
            wires = tuple(islice(source, len(part.dom)))
            if type(part) is Identity:
                sink += wires
            elif type(part) is Copy:
                sink += wires * 2
            elif type(part) is Swap:
                sink += wires[len(part.left) :] + wires[: len(part.left)]
            elif isinstance(part, Box | Conditional | Named):
                made = tuple(range(fresh, fresh := fresh + len(part.cod)))
                nodes.append(Node(part, wires, made))
                sink += made
            elif type(part) is not Discard:
                raise KernelbookError(
                    f"{part} belongs to a co-Markov category: it can be drawn, but not checked "
                    "or evaluated"
                )
    raise KernelbookError(f"the term has over {MAX_PARTS:,} parts when written out; split it up")


def normalize(graph: Graph) -> Graph:
    """Run a deterministic box once for each input, drop what nobody reads, and renumber."""
    return ordered(merged(graph))


def normal_form(term: Term) -> Graph:
    """The graph that evaluation contracts: its nodes hold `Box` and `Conditional` terms."""
    return normalize(graph_of(term))


def merged(graph: Graph) -> Graph:
    """Share the runs of a deterministic box on the same wires. No other box is ever shared."""
    same: dict[int, int] = {}
    results: dict[object, tuple[int, ...]] = {}
    nodes = []
    for node in graph.nodes:
        box = node.box
        if same:
            node = Node(box, tuple([same.get(wire, wire) for wire in node.inputs]), node.outputs)
        if isinstance(box, Box) and box.deterministic:
            first = results.setdefault((box.name, box.cod, node.inputs), node.outputs)
            if first is not node.outputs:
                same.update(zip(node.outputs, first, strict=True))
                continue
        nodes.append(node)
    outputs = tuple(same.get(wire, wire) for wire in graph.outputs)
    return Graph(graph.dom, graph.cod, tuple(nodes), outputs)


def ordered(graph: Graph) -> Graph:
    """Number the wires by an ordered walk back from the outputs, which skips unread boxes."""
    source = {wire: node for node in graph.nodes for wire in node.outputs}
    number = {wire: wire for wire in graph.inputs}
    nodes = []
    pending = list(reversed(graph.outputs))
    while pending:
        wire = pending.pop()
        if wire < 0:  # its box's inputs are numbered now
            box, inputs, outputs = source[~wire]
            made = tuple(range(len(number), len(number) + len(outputs)))
            nodes.append(Node(box, tuple([number[read] for read in inputs]), made))
            number.update(zip(outputs, made, strict=True))
        elif wire not in number:
            pending.append(~wire)
            pending += reversed(source[wire].inputs)
    return Graph(graph.dom, graph.cod, tuple(nodes), tuple(number[w] for w in graph.outputs))
