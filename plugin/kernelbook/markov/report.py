"""A checked chain of equations as the reader sees it: its verdict, and its diagrams."""

from collections.abc import Sequence

from kernelbook.document import (
    VERDICTS,
    Claim,
    Diagrams,
    Exhibit,
    Formula,
    Group,
    Label,
    Link,
    Paragraph,
    Phrase,
)
from kernelbook.markov.drawing.canvas import Direction
from kernelbook.markov.drawing.layers import TooLargeToDraw
from kernelbook.markov.drawing.pictures import drawings
from kernelbook.markov.proof.equations import deterministic
from kernelbook.markov.proof.prover import Proof
from kernelbook.markov.proof.rules import definitions_between, determinism_in, joined
from kernelbook.markov.terms import Box, Named, Term, parts

MAX_LISTED = 40  # of the declarations that a claim rests on

_Entry = tuple[Term, str, Label]  # a term, and the relation and rule that lead to it
_SIGNS = {"refuted": r"\neq", "undecided": r"\overset{?}{=}"}


def weakest(proofs: Sequence[Proof]) -> int:
    return max(range(len(proofs)), key=lambda at: VERDICTS.index(proofs[at].verdict))


def claim_of(proofs: Sequence[Proof]) -> Claim:
    worst = proofs[weakest(proofs)]
    claim = Claim(verdict=worst.verdict, rests_on=_foundations(proofs), message=worst.reason)
    if worst.verdict == "proved":
        names = [rule for proof in proofs for step in proof.steps for rule in step.rules]
        rewritten = any(proof.rewrites for proof in proofs)
        claim.methods = [
            Phrase("markov.by_rewriting" if rewritten else "markov.by_normal_form"),
            Phrase("markov.rules", (joined(names),)),
        ]
        if any(rule.needs_conditionals for proof in proofs for rule, _ in proof.rewrites):
            claim.methods.append(Phrase("markov.needs_conditionals"))
    elif example := worst.counterexample:
        claim.methods = [Phrase("markov.by_tables")]
        claim.counterexample, claim.evidence = example.values, example.exhibits()
    elif worst.verdict == "refuted":
        claim.methods = [Phrase("markov.by_normal_form")]
    return claim


def chain_exhibits(
    proofs: Sequence[Proof], direction: Direction = "up", *, flag: bool = False, shown: bool = False
) -> list[Exhibit]:
    """The chain as it was written, and the steps that it leaves out, folded unless `shown`."""
    written: list[_Entry] = [(proofs[0].equation.left, "", "")]
    for proof in proofs:
        relation = proof.equation.relation.replace("=", _SIGNS.get(proof.verdict, "="), 1)
        written.append((proof.equation.right, relation, _summary(proof)))
    runs = _runs(proofs) if all(proofs) else []
    outright = all(proof.equation.almost_surely is None for proof in proofs)
    legend = [
        Paragraph(Phrase("markov.hypothesis_is", (number, f"${tex}$")))
        for number, tex in _hypotheses([proof for proof in proofs if proof]).items()
    ]
    try:
        exhibits: list[Exhibit] = [_diagrams(written, direction, flag), *legend]
        if outright and sum(map(len, runs)) == len(written):
            return exhibits
        title = Phrase("markov.proof" if outright else "markov.proof_by_joints")
        details = [_diagrams(run, direction, flag, "" if shown else title) for run in runs]
    except TooLargeToDraw:
        return [Paragraph(Phrase("markov.too_large"))]
    if shown and details:
        if outright:
            return [*details, *legend]
        exhibits.append(Paragraph(title))
    return [*exhibits, *details]


def proof_exhibit(proof: Proof) -> Exhibit:
    formula = Formula(proof.equation.tex, claim_of([proof]))
    return Group([formula, *chain_exhibits([proof], shown=True)])


def _runs(proofs: Sequence[Proof]) -> list[list[_Entry]]:
    """Every step of the proofs. An almost-sure step is about joints, so it starts a new run."""
    runs: list[list[_Entry]] = []
    continues = False
    for proof in proofs:
        outright = proof.equation.almost_surely is None
        if not (continues and outright):
            runs.append([(proof.equation.sides[0], "", "")])
        runs[-1] += [(step.term, "=", joined(step.rules)) for step in proof.steps]
        continues = outright
    return runs


def _summary(proof: Proof) -> Label:
    if not proof:
        return ""
    if len(proof.steps) == 1:
        return joined(proof.steps[0].rules)
    names = [rewrite.rule.name for rewrite in proof.rewrites]
    repeated = [name for rewrite in proof.rewrites for name in determinism_in(*rewrite)]
    return joined([*definitions_between(*proof.equation.sides), *names, *repeated])


def _diagrams(
    entries: Sequence[_Entry], direction: Direction, flag: bool, summary: Label = ""
) -> Diagrams:
    pictures = drawings([term for term, _, _ in entries], direction, flag)
    return Diagrams(
        [Link(picture, *entry[1:]) for picture, entry in zip(pictures, entries, strict=True)],
        summary,
    )


def _foundations(proofs: Sequence[Proof]) -> list[str]:
    hypotheses = [used for proof in proofs for used in proof.uses]
    equations = [*(proof.equation for proof in proofs), *hypotheses]
    inside = [part for each in equations for side in each.sides for part in parts(side)]
    types = [line for part in inside if isinstance(part, Box) for line in _declaration(part)]
    if len(types := list(dict.fromkeys(types))) > MAX_LISTED:
        types[MAX_LISTED:] = [r"\ldots"]
    definitions = [
        f"{part.name} := {body}"
        for part in inside
        if isinstance(part, Named) and (body := part.body.tex) != part.name
    ]
    numbered = [rf"\text{{({number})}}\ {tex}" for number, tex in _hypotheses(proofs).items()]
    return list(dict.fromkeys([*types, *definitions, *numbered]))


def _declaration(box: Box) -> list[str]:
    """Determinism is given by its equation, which reads the same in every language."""
    signature = rf"{box.name} : {box.dom.tex} \to {box.cod.tex}"
    return [signature, deterministic(box).tex] if box.deterministic else [signature]


def _hypotheses(proofs: Sequence[Proof]) -> dict[str, str]:
    """The TeX of each hypothesis that was used, by its number on the page."""
    used = {proof.hypotheses.index(each) + 1: each for proof in proofs for each in proof.uses}
    return {f"H{number}": used[number].tex for number in sorted(used)}
