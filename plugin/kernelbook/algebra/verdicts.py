"""Settle steps, and make one claim of them."""

import time
from contextlib import suppress
from typing import NamedTuple

from kernelbook.algebra import report
from kernelbook.algebra.context import Step
from kernelbook.algebra.deadline import OutOfTime, time_limit
from kernelbook.algebra.proving.prover import Prover
from kernelbook.algebra.refuting.refuter import Counterexample, Refuter
from kernelbook.algebra.tree import BINDERS, Node
from kernelbook.document import VERDICTS, Claim, Label, Phrase, Verdict

DEFAULT_TIMEOUT = 20.0  # seconds of processor time, for a whole claim

_OPPOSITES = {"=": "!=", "<=": ">", ">=": "<"}


class Outcome(NamedTuple):
    verdict: Verdict
    methods: tuple[Label, ...] = ()
    counterexample: Counterexample | None = None
    doubt: str = ""


def settle(step: Step, deadline: float) -> Outcome:
    try:
        with time_limit(deadline - time.process_time()):
            return _settle(step, deadline)
    except OutOfTime:
        return Outcome("undecided", doubt="time ran out; split the step, or raise `timeout`")


def _settle(step: Step, deadline: float) -> Outcome:
    relation = step.relation
    context = step.context.about(relation.free)
    refuter, prover = Refuter(context, relation), Prover(context)
    found, proved = refuter.glance(), False
    if not found or refuter.estimates:  # an estimate may be wrong, so a proof has its say
        with suppress(OutOfTime), time_limit((deadline - time.process_time()) / 2):
            proved = prover.prove(relation)
            if prover.would_consult and not (proved or found or (found := refuter.look_again())):
                proved = prover.prove(relation, consulting=True)
    if proved and found:
        doubt = "it was both proved and refuted, which is a bug in Kernelbook\n"
        doubt += report.words(found, step)
        return Outcome("undecided", doubt=doubt)
    if proved:
        return Outcome(
            "proved", tuple(Phrase(f"algebra.by.{m}") for m in ("algebra", *prover.methods))
        )
    if not found:

        def simplify(node: Node) -> Node:
            with suppress(OutOfTime), time_limit((deadline - time.process_time()) / 8):
                return prover.closed_form(node)
            return node

        left, right = (simplify(side) if side.has(*BINDERS) else side for side in relation[:3:2])
        refuter = Refuter(context, relation._replace(left=left, right=right), simplify)
        found = refuter.search()
    if found:
        method = "estimate" if refuter.estimates else "counterexample"
        return Outcome("refuted", (Phrase(f"algebra.by.{method}"),), found)
    if refuter.supports:
        # The sides may differ by less than any precision shows, as erf(1000) does from 1.
        with suppress(OutOfTime), time_limit(min((deadline - time.process_time()) / 4, 1)):
            sign = _OPPOSITES.get(relation.sign)
            if sign and prover.prove(relation._replace(sign=sign)):
                doubt = "digits cannot tell the sides apart, but the opposite was proved"
                return Outcome("refuted", (Phrase("algebra.by.opposite"),), doubt=doubt)
        return Outcome("tested", (Phrase("algebra.by.testing", (str(refuter.points),)),))
    doubt = "it could be neither proved nor evaluated everywhere; add smaller steps, or assumptions"
    return Outcome("undecided", doubt=doubt)


def judge(steps: list[Step], definitions: list[str], timeout: float) -> tuple[Claim, int]:
    """The claim, with the verdict of its weakest step, and the place of that step."""
    deadline = time.process_time() + timeout
    outcomes: list[Outcome] = []
    for step in steps:
        outcomes.append(settle(step, deadline))
        if outcomes[-1].verdict == "refuted":
            break
    place = max(range(len(outcomes)), key=lambda k: (VERDICTS.index(outcomes[k].verdict), -k))
    step, weakest = steps[place], outcomes[place]
    facts = [f.tex for s in steps for f in s.context.about(s.relation.free).facts if f.tex]
    methods = [m for outcome in outcomes for m in outcome.methods]
    if weakest.verdict == "refuted":
        methods = list(weakest.methods)
    methods += [Phrase("algebra.by.family", (f"${s.family}$",)) for s in steps if s.family]
    claim = Claim(
        verdict=weakest.verdict,
        rests_on=list(dict.fromkeys([*facts, *definitions])),
        methods=list(dict.fromkeys(methods)),
        offset=step.offset,
    )
    if found := weakest.counterexample:
        claim.counterexample = report.values(found)
        claim.evidence = report.evidence(found, step, numbered=steps[-1].number > 1)
        claim.message = f"step {step.number} is false\n{step.text}\n{report.words(found, step)}"
        claim.message += f"\nthe family is read as {step.family}" * bool(step.family)
    elif weakest.verdict == "tested":
        claim.message = f"step {step.number} is tested but not proved\n{step.text}"
    elif weakest.doubt:
        state = "false" if weakest.verdict == "refuted" else "undecided"
        claim.message = f"step {step.number} is {state}\n{step.text}\n{weakest.doubt}"
    return claim, place
