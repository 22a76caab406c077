"""A seeded search for small tables that satisfy every hypothesis and break the claim."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from random import Random

from kernelbook.markov.graph import Symbols, normal_form
from kernelbook.markov.proof.counterexample import Counterexample
from kernelbook.markov.proof.equations import Equation
from kernelbook.markov.proof.tables import ONE, Point, Row, Table, Tables, TooLarge
from kernelbook.markov.terms import Box, parts

REPAIRS = 40  # changes of one row, to make the hypotheses hold
_TRIALS_FOR_EACH_SIZE = 10
_FINEST = 100  # denominator; putting e ; e for e over and over would square it each time


class _Constraint:
    """An equation, with the generators and objects in it."""

    def __init__(self, equation: Equation, symbols: Symbols) -> None:
        self.equation = equation
        self.graphs = [normal_form(side) for side in equation.sides]
        inside = [part for side in equation.sides for part in parts(side)]
        self.boxes = {symbols(part): part for part in inside if isinstance(part, Box)}
        self.objects = {
            name
            for part in (*equation.sides, *self.boxes.values())
            for name in part.dom.names + part.cod.names
        }

    def error(self, tables: Tables) -> Fraction:
        left, right = map(tables.evaluate, self.graphs)
        return sum(
            (
                max(weight - right[point].get(value, 0), Fraction(0))
                for point, row in left.items()
                if row != right[point]
                for value, weight in row.items()
            ),
            Fraction(0),
        )


def refute(
    claim: Equation, hypotheses: Sequence[Equation], symbols: Symbols, deadline: float
) -> Iterator[Counterexample | None]:
    """Yield None after each trial that fails, and a counterexample for each that succeeds."""
    goal = _Constraint(claim, symbols)
    constraints = [_Constraint(hypothesis, symbols) for hypothesis in hypotheses]
    # A hypothesis on other objects holds once those have one point each.
    constraints = _connected(goal, constraints, "objects")
    near = _connected(goal, constraints, "boxes")
    far = [constraint for constraint in constraints if constraint not in near]
    objects = sorted({name for each in (goal, *constraints) for name in each.objects})
    boxes = _boxes([goal, *near])
    random = Random(0)
    for trial in count():
        if trial % _TRIALS_FOR_EACH_SIZE == 0:
            sizes = _sizes(objects, trial // _TRIALS_FOR_EACH_SIZE, random)
            tables = Tables(sizes, symbols, deadline)
            far_hold = False
        try:
            if not far_hold:
                tables.choice = trial
                far_hold = _satisfy(tables, far, _boxes(far), trial, random)
            if far_hold and _satisfy(tables, near, boxes, trial, random) and goal.error(tables):
                shown = [claim, *(constraint.equation for constraint in near)]
                yield Counterexample(tables, shown)
                continue
        except TooLarge:
            pass
        yield None


def _boxes(constraints: Sequence[_Constraint]) -> list[Box]:
    return list({s: box for each in constraints for s, box in each.boxes.items()}.values())


def _connected(goal: _Constraint, others: list[_Constraint], through: str) -> list[_Constraint]:
    shared = set(getattr(goal, through))
    found: list[_Constraint] = []
    while more := [c for c in others if c not in found and shared & set(getattr(c, through))]:
        found += more
        shared.update(item for constraint in more for item in getattr(constraint, through))
    return found


def _sizes(objects: list[str], round_: int, random: Random) -> dict[str, int]:
    """Mostly two points each, which makes the tables easy to read."""
    options = (2,) if round_ < 3 or round_ % 2 else random.choice([(2, 3), (1, 2), (1, 2, 3, 4)])
    return {name: random.choice(options) for name in objects}


def _satisfy(
    tables: Tables, constraints: list[_Constraint], boxes: list[Box], trial: int, random: Random
) -> bool:
    """Draw new tables for `boxes`, then change rows while that makes no hypothesis worse."""
    grains = (0,) if trial == 0 else random.choice([(1, 2), (1,), (0, 1), (2, 3, 4), (1, 1, 2, 4)])
    for box in boxes:
        tables[box] = {p: _row(tables, box, grains, random) for p in tables.points(box.dom)}
    errors = {constraint: constraint.error(tables) for constraint in constraints}
    for _ in range(REPAIRS):
        if not (broken := [c for c, error in errors.items() if error and c.boxes]):
            break
        box, table = _repair(tables, random.choice(broken), random)
        old, tables[box] = tables[box], table
        new = {c: c.error(tables) for c in constraints if tables.symbols(box) in c.boxes}
        if sum(new.values()) <= sum(errors[constraint] for constraint in new):
            errors.update(new)
        else:
            tables[box] = old
    return not any(errors.values())


def _repair(tables: Tables, broken: _Constraint, random: Random) -> tuple[Box, Table]:
    """A new table for one box: the other side's if the box stands alone, or with one new row."""
    for alone, other in (broken.graphs, broken.graphs[::-1]):
        if len(alone.nodes) == 1 and random.random() < 0.5:
            box, inputs, outputs = alone.nodes[0]
            if isinstance(box, Box) and (inputs, outputs) == (alone.inputs, alone.outputs):
                table = tables.evaluate(other)
                finest = max(w.denominator for row in table.values() for w in row.values())
                if finest <= (1 if box.deterministic else _FINEST):
                    return box, table
    box = random.choice(list(broken.boxes.values()))
    point = random.choice(tables.points(box.dom))
    return box, tables[box] | {point: _row(tables, box, (0, 1, 1, 2, 3, 4), random)}


def _row(tables: Tables, box: Box, grains: tuple[int, ...], random: Random) -> Row:
    """A distribution made of a few equal grains; a grain count of 0 stands for the uniform one."""
    points = tables.points(box.cod)
    grain = 1 if box.deterministic else random.choice(grains)
    drawn: Counter[Point] = Counter(random.choices(points, k=grain) or points)
    return {point: ONE * times / drawn.total() for point, times in drawn.items()}
