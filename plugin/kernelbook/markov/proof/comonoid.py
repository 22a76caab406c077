"""Which of the comonoid laws turn one arrangement of copies and discards into another."""

from collections import Counter
from typing import NamedTuple

from kernelbook.document import Label, Phrase
from kernelbook.markov.graph import Graph, Node, Symbols, graph_of, ordered
from kernelbook.markov.terms import Box, Compose, Copy, Discard, Named, Tensor, Term, bottom_up

MAX_WIRES = 4000  # past this the laws are not told apart


class _Dot(Box):
    """A copy or a discard as a box, so that it stays in a graph."""


class _Forks(NamedTuple):
    """The copies of a term. The places that read a wire are numbered as in a normal form."""

    idle: Counter[tuple[frozenset[int], ...]]  # each copy with an unread branch, by its readers
    groups: set[frozenset[int]]  # the readers behind each other copy
    orders: set[tuple[int, ...]]  # each wire's readers, from left to right


def comonoid_laws(left: Term, right: Term, symbols: Symbols) -> list[Label]:
    """For two terms that have the same boxes, wired alike. Nothing, if only wires have moved."""
    graphs = [graph_of(_with_dots(side, symbols), folded=symbols.folded) for side in (left, right)]
    if _shape(graphs[0], symbols) == _shape(graphs[1], symbols):
        return []
    if any(len(graph.types()) > MAX_WIRES for graph in graphs):
        return [Phrase("markov.comonoid")]
    ours, theirs = map(_forks, graphs)
    laws = ("markov.counit", "markov.coassociativity", "markov.cocommutativity")
    used = [law for law, one, other in zip(laws, ours, theirs, strict=True) if one != other]
    if not used:
        wide = [
            Counter(n.box.dom for n in g.nodes if isinstance(n.box, _Dot) and len(n.inputs) > 1)
            for g in graphs
        ]
        used = ["markov.comonoid" if wide[0] == wide[1] else "markov.comonoid_of_product"]
    return [Phrase(law) for law in used]


def _with_dots(term: Term, symbols: Symbols) -> Term:
    def unfolds(part: Term) -> bool:
        return isinstance(part, Named) and part.name not in symbols.folded

    done: dict[int, Term] = {}
    for part, inner in bottom_up(term, unfolds):
        new = [done[id(each)] for each in inner]
        if isinstance(part, Compose | Tensor):
            done[id(part)] = type(part)(*new)
        elif isinstance(part, Copy | Discard) and part.dom:
            done[id(part)] = _Dot(f" {type(part).__name__}", part.dom, part.cod)
        else:
            done[id(part)] = new[0] if new else part
    return done[id(term)]


def _shape(graph: Graph, symbols: Symbols) -> object:
    return symbols.key(ordered(graph)), symbols.census(graph)


def _forks(graph: Graph) -> _Forks:
    forks = [
        (wire, node.outputs[at], node.outputs[at + len(node.inputs)])
        for node in graph.nodes
        if isinstance(node.box, _Dot) and node.outputs
        for at, wire in enumerate(node.inputs)
    ]
    origin: dict[int, int] = {}
    for wire, first, second in forks:
        origin[first] = origin[second] = origin.get(wire, wire)
    source: dict[int, Node] = {wire: node for node in graph.nodes for wire in node.outputs}
    read, seen = list(graph.outputs), set[tuple[int, ...]]()
    for wire in read:  # grows as the walk goes back
        if (node := source.get(origin.get(wire, wire))) and node.outputs not in seen:
            seen.add(node.outputs)
            read += node.inputs
    readers: dict[int, tuple[int, ...]] = {wire: (number,) for number, wire in enumerate(read)}
    found = _Forks(Counter(), set(), set())
    for wire, first, second in reversed(forks):
        branches = readers.pop(first, ()), readers.pop(second, ())
        readers[wire] = branches[0] + branches[1]
        if all(branches):
            found.groups.add(frozenset(readers[wire]))
        else:
            found.idle[tuple(map(frozenset, branches))] += 1
    found.orders.update(filter(None, readers.values()))
    return found
