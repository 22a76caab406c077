"""Prove an equation, or refute it."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import TypeVar

from kernelbook.document import Exhibit, KernelbookError, Phrase, Showable, Verdict
from kernelbook.markov.graph import Symbols, normal_form
from kernelbook.markov.proof.counterexample import Counterexample
from kernelbook.markov.proof.equations import Equation
from kernelbook.markov.proof.lemmas import conjectures
from kernelbook.markov.proof.refuter import refute
from kernelbook.markov.proof.rewriting import Rule
from kernelbook.markov.proof.rules import condit_rule, conditionals, hypothesis_rule
from kernelbook.markov.proof.search import Rewrite, search
from kernelbook.markov.proof.steps import ProofStep, steps_of
from kernelbook.markov.terms import Conditional, Term

TIMEOUT = 10.0
# Work is counted and not timed, so that a verdict does not depend on the machine.
_ROUNDS, _TRIALS, _MOVES = 40, 15, 1500
_FREE_TRIALS = 100
_ROUNDS_BEFORE_LEMMAS = 2  # a proof that needs no further conditional holds more widely
_MANY_BOXES = 400  # past this, working out a table costs more than searching

T = TypeVar("T")


@dataclass(eq=False, repr=False)
class Proof(Showable):
    """The outcome of `prove`. It is true only if the equation is proved."""

    equation: Equation
    verdict: Verdict
    rewrites: Sequence[Rewrite] = ()
    counterexample: Counterexample | None = None
    hypotheses: Sequence[Equation] = ()

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __repr__(self) -> str:
        return f"<{self.verdict}>" if self else f"<{self.verdict}: {self.reason}>"

    @cached_property
    def steps(self) -> list[ProofStep]:
        """From `equation.sides[0]` to the other side: each term, and the rules that lead to it."""
        return steps_of(self.equation, self.rewrites, self.hypotheses) if self else []

    @property
    def uses(self) -> list[Equation]:
        """The hypotheses that the proof needs, or that the counterexample had to respect."""
        if self.counterexample:
            return self.counterexample.hypotheses
        return list(dict.fromkeys(used for rule, _ in self.rewrites for used in rule.uses))

    @property
    def reason(self) -> str:
        """Why it is not proved."""
        if self.verdict == "refuted":
            return str(self.counterexample or "the sides differ in the free Markov category")
        if self.verdict == "undecided":
            return (
                "found neither a proof nor a counterexample; "
                "add a step in between, or state the hypothesis that it needs"
            )
        return ""

    def exhibit(self) -> Exhibit:
        from kernelbook.markov.report import proof_exhibit

        return proof_exhibit(self)


def prove(
    left: Term,
    right: Term,
    *,
    given: Equation | Iterable[Equation | tuple[Term, Term]] = (),
    almost_surely: Term | None = None,
    timeout: float = TIMEOUT,
) -> Proof:
    """Whether `left = right` follows from the Markov axioms, CONDIT and the equations `given`."""
    hypotheses = list(map(_hypothesis, [given] if isinstance(given, Equation) else given))
    return decide(Equation(left, right, almost_surely), hypotheses, time.monotonic() + timeout)


def _hypothesis(given: object) -> Equation:
    if isinstance(given, tuple | list) and len(given) == 2:
        return Equation(*given)
    if not isinstance(given, Equation):
        raise KernelbookError(
            f"a hypothesis is an Equation or a pair of terms, not {given!r}; "
            "write given=[(left, right)], since == gives only True or False"
        )
    return given


def equal(left: Term, right: Term) -> bool:
    """Whether two terms are equal: in linear time, unless they differ and hold conditionals."""
    if (left.dom, left.cod) != (right.dom, right.cod):
        return False
    symbols, graphs = Symbols(), (normal_form(left), normal_form(right))
    if symbols.key(graphs[0]) == symbols.key(graphs[1]):
        return True
    if not any(isinstance(node.box, Conditional) for graph in graphs for node in graph.nodes):
        return False
    if (proof := prove(left, right)).verdict == "undecided":
        raise KernelbookError(f"cannot tell whether the terms are equal: {proof.reason}")
    return bool(proof)


def decide(claim: Equation, hypotheses: Sequence[Equation], deadline: float) -> Proof:
    symbols = Symbols()
    start, goal = map(normal_form, claim.sides)
    if symbols.key(start) == symbols.key(goal):
        return Proof(claim, "proved")
    terms = [side for equation in (claim, *hypotheses) for side in equation.sides]
    chosen = list(conditionals(terms, symbols).values())
    assumed = [hypothesis_rule(each, number) for number, each in enumerate(hypotheses, 1)]
    rules = [*assumed, *(condit_rule(box, name) for box, name in chosen)]
    examples = refute(claim, hypotheses, symbols, deadline)
    is_small = len(start.nodes) + len(goal.nodes) <= _MANY_BOXES
    if not rules:  # the normal form is complete, so the tables only illustrate its answer
        trials = _FREE_TRIALS if is_small else 0
        return Proof(claim, "refuted", counterexample=_first(examples, trials, deadline))

    searches = [search(start, goal, rules, symbols)]
    for round_ in range(1, _ROUNDS + 1):
        if example := _first(examples, _TRIALS if is_small else 1, deadline):
            return Proof(claim, "refuted", counterexample=example, hypotheses=hypotheses)
        for paths in searches:
            if path := _first(paths, _MOVES, deadline):
                return Proof(claim, "proved", path, hypotheses=hypotheses)
        if round_ == 1 and (more := _congruences(chosen, rules, symbols, deadline)):
            searches = [search(start, goal, rules := rules + more, symbols)]
        if round_ == _ROUNDS_BEFORE_LEMMAS and (more := _lemmas(assumed, symbols, deadline)):
            searches.append(search(start, goal, rules + more, symbols))
    return Proof(claim, "undecided")


def _first(attempts: Iterator[T | None], most: int, deadline: float) -> T | None:
    if time.monotonic() < deadline:
        for attempt in islice(attempts, most):
            if attempt is not None or time.monotonic() > deadline:
                return attempt
    return None


def _congruences(
    chosen: list[tuple[Conditional, Term]], rules: list[Rule], symbols: Symbols, deadline: float
) -> list[Rule]:
    """Condit is a function: where two joints are proved equal, so are their conditionals."""
    found: list[Rule] = []
    for (one, name), (other, other_name) in combinations(chosen, 2):
        if (one.given, one.dom, one.cod) == (other.given, other.dom, other.cod):
            paths = search(normal_form(one.joint), normal_form(other.joint), rules + found, symbols)
            if path := _first(paths, _MOVES, deadline):
                uses = tuple(used for rule, _ in path for used in rule.uses)
                found.append(Rule(Phrase("markov.congruence"), name, other_name, uses))
    return found


def _lemmas(hypotheses: list[Rule], symbols: Symbols, deadline: float) -> list[Rule]:
    """The conjectures that follow from their hypothesis and one instance of CONDIT."""
    found = []
    for hypothesis in hypotheses:
        for lemma, condit in conjectures(hypothesis, symbols):
            paths = search(lemma.pattern, lemma.result, [hypothesis, condit], symbols)
            if _first(paths, _MOVES, deadline):
                found.append(lemma)
    return found
