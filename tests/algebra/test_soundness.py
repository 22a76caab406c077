"""The prover alone, without the refuter behind it, against mpmath; and the reader against junk."""

from contextlib import suppress
from random import Random

import mpmath as mp
import pytest

from algebra import fuzzing
from algebra.cases import CASES, Case
from algebra.mutation import fails, mutants, steps_of
from kernelbook.algebra import Checker, OutOfTime, time_limit
from kernelbook.algebra.proving.prover import Prover
from kernelbook.document import KernelbookError


def proves(step):
    with suppress(OutOfTime), time_limit(0.06):
        return Prover(step.context.about(step.relation.free)).prove(step.relation)
    return False


def assert_proofs_hold(cases, at_least):
    proved, random = 0, Random(0)
    for case in cases:
        try:
            steps = steps_of(case)
        except KernelbookError:
            continue
        for step in filter(proves, steps[:2]):
            proved += 1
            with suppress(OutOfTime), time_limit(0.06), mp.workdps(25):
                assert fails(step, random) is None, case
    assert proved >= at_least


def test_the_judge_sees_a_false_claim():
    for assume, tex in [(r"x \in \mathbb{R}", r"\sqrt{x^2} = x"), (r"x \ge 0", "x/x = 1")]:
        (step,) = steps_of(Case("", "", assume, (), tex, ""))
        assert fails(step, Random(0)) is not None


def test_no_mutant_is_proved_that_mpmath_finds_false():
    assert_proofs_hold(mutants(CASES, seed=1, count=120), at_least=20)


def test_random_formulas_are_proved_defined_only_where_they_are():
    random = Random(2)
    formulas = [fuzzing.formula(random, 2) for _ in range(150)]
    claims = [random.choice([f"{f} = {f}", rf"{f} \ge 0"]) for f in formulas]
    assert_proofs_hold([Case("", "", fuzzing.ASSUME, (), tex, "") for tex in claims], at_least=20)


def test_the_prover_alone_accepts_no_false_fixture():
    false = [case for case in CASES if case.expected in ("refuted", "false")]
    assert [case.id for case in false if all(map(proves, steps_of(case)))] == []


def test_damaged_tex_is_read_or_refused():
    random, refused = Random(3), 0
    for _ in range(400):
        case = random.choice(CASES)
        field = random.choice(["tex", "tex", "assume"])
        try:
            steps_of(case._replace(**{field: fuzzing.damaged(random, getattr(case, field))}))
        except KernelbookError:
            refused += 1
    assert 0 < refused < 400


@pytest.mark.parametrize(
    "tex",
    [
        "9^{9^{9^9}} > 0",
        "(10^{9})! > 0",
        "(" * 500 + "1" + ")" * 500 + " = 1",
        "{" * 5000 + "1" + "}" * 5000 + " = 1",
        r"\log " * 500 + "2 = 1",
        "1 + " * 10_000 + "1 = 1",
        "1" * 2000 + " = 1",
    ],
    ids=range(7),
)
def test_input_past_a_limit_is_refused(tex):
    with pytest.raises(KernelbookError, match=r"more than|at most"):
        Checker().check(tex)


def test_definitions_cannot_blow_up():
    checker = Checker()
    checker.define("a_0 = 2")
    with pytest.raises(KernelbookError, match="more than"):
        for k in range(40):
            checker.define(f"a_{{{k + 1}}} = a_{{{k}}} + a_{{{k}}}")
