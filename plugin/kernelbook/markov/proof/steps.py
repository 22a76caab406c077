"""A path of rewrites as a chain of terms that a reader can follow."""

from collections.abc import Sequence
from typing import NamedTuple

from kernelbook.document import Label, Phrase
from kernelbook.markov.graph import Node, Symbols
from kernelbook.markov.proof.equations import Equation
from kernelbook.markov.proof.readback import term_of
from kernelbook.markov.proof.rules import axioms_between, conditionals, determinism_in
from kernelbook.markov.proof.search import Rewrite
from kernelbook.markov.terms import Term


class ProofStep(NamedTuple):
    term: Term
    rules: list[Label]


def steps_of(
    claim: Equation, rewrites: Sequence[Rewrite], hypotheses: Sequence[Equation]
) -> list[ProofStep]:
    left, right = claim.sides
    if not rewrites:
        return [ProofStep(right, axioms_between(left, right) or [Phrase("markov.monoidal")])]
    symbols = Symbols()
    names = conditionals([side for each in (claim, *hypotheses) for side in each.sides], symbols)

    def by_name(node: Node) -> Term:
        return names[symbol][1] if (symbol := symbols(node.box)) in names else node.box

    steps: list[ProofStep] = []

    def reach(term: Term) -> bool:
        """Step to a term with the same normal form, unless it is the same diagram."""
        if rules := axioms_between(steps[-1].term if steps else left, term):
            steps.append(ProofStep(term, rules))
        return bool(rules)

    if len(rewrites) == 1:  # there is room to show the rule as it is stated
        rule, context = rewrites[0]
        hole = context.graph.nodes[context.hole]
        graph = context.pruned()
        reach(term_of(graph, lambda node: rule.left if node is hole else by_name(node)))
        after = term_of(graph, lambda node: rule.right if node is hole else by_name(node))
        steps.append(ProofStep(after, [rule.name]))
    else:
        rule, context = rewrites[0]
        reach(term_of(context.filled(rule.pattern), by_name))
        for rule, context in rewrites:
            name = Phrase("markov.about", (rule.name, rule.subject)) if rule.subject else rule.name
            after = term_of(context.filled(rule.result), by_name)
            steps.append(ProofStep(after, [name, *determinism_in(rule, context)]))
    if not reach(right):
        steps[-1] = ProofStep(right, steps[-1].rules)
    return steps
