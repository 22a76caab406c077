"""What a hypothesis says about the wires that it hides, where conditionals exist.

An equation cannot be used where something else reads one of its inner wires. CONDIT redraws those
wires from the outputs, which frees the equation. These are only conjectures: each comes with the
instance of CONDIT from which the prover must derive it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kernelbook.document import Phrase
from kernelbook.markov.graph import Graph, Symbols, ordered
from kernelbook.markov.proof.readback import term_of
from kernelbook.markov.proof.rewriting import Rule
from kernelbook.markov.proof.rules import condit_rule
from kernelbook.markov.terms import Conditional, Object

MAX_SIZE = 24  # boxes and outputs, on either side of a hypothesis


class Conjecture(NamedTuple):
    lemma: Rule
    condit: Rule


def conjectures(hypothesis: Rule, symbols: Symbols) -> Iterator[Conjecture]:
    sides = hypothesis.pattern, hypothesis.result
    if all(len(side.nodes) + len(side.outputs) <= MAX_SIZE for side in sides):
        yield from _causality(hypothesis, symbols)
        yield from _positivity(hypothesis)
        yield from _positivity(hypothesis.reversed())


def _causality(hypothesis: Rule, symbols: Symbols) -> Iterator[Conjecture]:
    """Two sides that begin alike stay equal jointly with the inner wires of that beginning."""
    sides = hypothesis.pattern, hypothesis.result

    def marginals(places: list[int]) -> list[Graph]:
        return [ordered(_showing(side, [side.outputs[at] for at in places])) for side in sides]

    alike: list[int] = []
    others: list[int] = []
    for place in range(len(hypothesis.left.cod)):
        left, right = map(symbols.key, marginals([*alike, place]))
        (alike if left == right else others).append(place)
    beginning = marginals(alike)[0]
    if others and (hidden := _hidden(beginning)):
        # With its outputs first, the beginning has the same wire numbers on both sides.
        one, other = (_showing(g, [*g.outputs, *hidden]) for g in marginals(alike + others))
        yield Conjecture(_lemma("markov.causality", hypothesis, one, other), _redrawn(beginning))


def _positivity(hypothesis: Rule) -> Iterator[Conjecture]:
    """Wires that the right side shows to be copies can replace each other inside the left."""
    left, right = hypothesis.pattern, hypothesis.result
    first = dict(zip(right.inputs, left.inputs, strict=True))
    pairs = zip(left.outputs, right.outputs, strict=True)
    copies = tuple(first.setdefault(theirs, ours) for ours, theirs in pairs)
    if copies != left.outputs and (hidden := _hidden(left)):
        one, other = (_showing(left, [*outputs, *hidden]) for outputs in (left.outputs, copies))
        lemma = _lemma("markov.positivity", hypothesis, one, ordered(other))
        yield Conjecture(lemma, _redrawn(left))


def _hidden(graph: Graph) -> list[int]:
    return [wire for node in graph.nodes for wire in node.outputs if wire not in graph.outputs]


def _showing(graph: Graph, wires: Sequence[int]) -> Graph:
    types = graph.types()
    return graph._replace(cod=Object(*(types[wire] for wire in wires)), outputs=tuple(wires))


def _redrawn(graph: Graph) -> Rule:
    """CONDIT, for the hidden wires of `graph` given its outputs."""
    box = Conditional(term_of(_showing(graph, [*graph.outputs, *_hidden(graph)])), graph.cod)
    return condit_rule(box, box)


def _lemma(key: str, hypothesis: Rule, left: Graph, right: Graph) -> Rule:
    name = Phrase(key, (hypothesis.name,))
    return Rule(name, term_of(left), term_of(right), hypothesis.uses, needs_conditionals=True)
