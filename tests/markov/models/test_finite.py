import math
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from operator import matmul

import numpy as np
import pandas as pd
import pytest
import sympy as sp

from kernelbook import KernelbookError, Text
from kernelbook.document import Phrase
from kernelbook.markov import (
    BoundaryError,
    Channel,
    ImpossibleObservation,
    Network,
    Relation,
    Space,
    State,
    Subset,
    TooLarge,
    almost_surely_equal,
    condit,
    convs,
    joint,
    marg,
)

health, result = Space("Θ", ["ill", "well"]), Space("X", ["positive", "negative"])
s = State(health, ["1/100", "99/100"])
M = Channel(health, result, [["0.99", "0.01"], ["0.05", "0.95"]])
never_negative = Channel(health, result, [[1, 0], [1, 0]])


def test_the_posterior_is_exact_and_behaves_as_a_number():
    p = convs(M, s)("positive")["ill"]
    assert p == Fraction(1, 6) == Network([s, M]).query(health, given={result: "positive"})["ill"]
    assert p == sp.Rational(1, 6) and sp.Rational(1, 6) == p
    assert f"{p} {p:.3f} {1 - p:.1%} {p:>5} {6 * p:d}" == "1/6 0.167 83.3%   1/6 1"
    assert p._repr_latex_() == r"$\frac{1}{6}$"
    assert p * sp.Symbol("x") == sp.Symbol("x") / 6
    assert hash(p) == hash(Fraction(1, 6))


@pytest.mark.parametrize(
    "probabilities",
    [
        [Fraction(1, 100), sp.Rational(99, 100)],
        [" 1 / 100 ", "９９％"],
        [Decimal("0.01"), "9.9e-1"],
        {"well": "0.99", "ill": "1%"},
        pd.Series({"well": "0.99", "ill": "1%"}),
        (text for text in ["1/100", "99/100"]),
        lambda label: "1%" if label == "ill" else "99%",
        sp.Matrix([sp.Rational(1, 100), sp.Rational(99, 100)]),
    ],
)
def test_exact_entries_in_any_spelling(probabilities):
    values = State(health, probabilities).values()
    assert values == [Fraction(1, 100), Fraction(99, 100)]
    assert isinstance(values[0], Fraction)


def test_rows_by_label_in_any_order():
    rows = {
        "well": {"negative": 0.95, "positive": 0.05},
        "ill": {"negative": 0.01, "positive": 0.99},
    }
    assert Channel(health, result, rows) == M == Channel(health, result, pd.DataFrame(rows).T)


def test_floats_stay_floats_and_the_array_is_not_shared():
    array = np.array([0.01, 0.99])
    prior = State(health, array)
    array[0] = 5
    assert type(p := convs(M, prior)("positive")["ill"]) is float
    assert p == pytest.approx(1 / 6)
    assert convs(M, prior).matrix.dtype == float


def test_symbolic_inversion_is_the_finite_formula():
    p, a, b = sp.symbols("p a b", positive=True)
    F = convs(Channel(health, result, [[a, 1 - a], [b, 1 - b]]), State(health, [p, 1 - p]))
    assert F("positive")["ill"] == p * a / (p * a + (1 - p) * b)
    assert F("negative")["ill"] == p * (1 - a) / (p * (1 - a) + (1 - p) * (1 - b))
    assert F.exhibit().note == Phrase("models.denominator_note")


def test_the_last_factor_varies_fastest():
    assert list(health @ result)[1] == ("ill", "negative")
    assert (M @ M).matrix.tolist() == np.kron(M.matrix, M.matrix).tolist()
    assert (M @ M)("ill", "well")["negative", "positive"] == Fraction(1, 2000)


def test_marginals_and_conditionals_of_many_wires_agree_with_numpy():
    A, B, C = Space("A", 2), Space("B", 3), Space("C", 4)
    table = np.random.default_rng(0).dirichlet(np.ones(24)).reshape(2, 3, 4)
    state = State(A @ B @ C, table)
    assert marg(state, C, A).values() == pytest.approx(table.sum(1).T.ravel())
    assert marg(state, 2).values() == pytest.approx(table.sum((0, 2)))
    expected = table[1, :, 2] / table[1, :, 2].sum()
    assert condit(state, C @ A)(2, 1).values() == pytest.approx(expected)


def test_a_table_keeps_the_order_and_languages_of_its_labels():
    yes, name = Text(en="yes", ja="はい"), Text(en="answer", ja="答え")
    state = State(Space(name, [yes, 2.5, "a"]), ["1/2", 0, "1/2"])
    assert state["はい"] == state["yes"] == state[yes]
    grid = state.table(format=".0%").exhibit()
    assert grid.header[0] == name
    assert grid.rows == [[yes, "50%"], ["2.5", "0%"], ["a", "50%"]]


def test_a_large_table_shows_its_corner():
    grid = Channel.identity(Space("N", 300)).exhibit()
    assert grid.note == Phrase("models.shortened_note", ("256", "32", "300", "300"))


def test_an_impossible_observation_gives_an_arbitrary_row_and_no_posterior():
    F = convs(never_negative, s)
    assert F.arbitrary == ["negative"]
    assert F.matrix.sum(axis=1).tolist() == [1, 1]
    assert [row[-1] for row in F.exhibit().rows] == ["", Phrase("models.arbitrary")]
    seen = State.point(result, "negative")
    asks = [
        lambda: F("negative"),
        lambda: (F >> M)("negative"),
        lambda: (F @ F)("positive", "negative"),
        lambda: (seen >> F)["ill"],
        lambda: convs(M, seen >> F)("positive"),
        lambda: Relation.support(F)("negative"),
        lambda: Network([s, never_negative]).query(health, given={result: "negative"}),
        lambda: Network([seen, F]).query(health),
    ]
    for ask in asks:
        with pytest.raises(ImpossibleObservation, match="X = negative"):
            ask()
    assert (s >> never_negative >> F).values() == s.values()


def test_conditionals_are_unique_only_almost_surely():
    other = Channel(result, health, [s.values(), [1, 0]])
    assert convs(never_negative, s) != other
    assert almost_surely_equal(convs(never_negative, s), other, s >> never_negative)
    assert not almost_surely_equal(convs(never_negative, s), other, s >> M)


def test_a_tiny_probability_is_not_zero():
    rare = Channel(health, result, [[1e-200, 1], [0, 1]])
    assert convs(rare, State(health, [1e-200, 1]))("positive").values() == [1, 0]


def test_tiny_probabilities_through_a_composite_agree_with_exact_ones():
    X = Space("X", 4)
    powers = np.random.default_rng(0).integers(0, 3, (3, 4, 3)).tolist()
    tiny = [[[Fraction(1, 10 ** (1 + 140 * k)) for k in row] for row in table] for table in powers]
    exact = [Channel(X, X, [[*row, 1 - sum(row)] for row in table]) for table in tiny]
    rounded = [Channel(X, X, channel.matrix.astype(float)) for channel in exact]
    results = [
        convs(Channel.copy(X) >> (f >> g) @ (g >> h) >> Channel.copy(X @ X), State.point(X, 3) >> h)
        for f, g, h in (exact, rounded)
    ]
    assert results[0] == results[1]
    assert results[0].arbitrary == results[1].arbitrary


def test_a_wide_diagram_is_never_multiplied_out():
    wide = reduce(matmul, [joint(s, M)] * 60) >> reduce(matmul, [M @ result] * 60)
    assert marg(wide, 119) == s >> M
    with pytest.raises(TooLarge, match="marginal"):
        wide.values()


def test_long_chains_and_repeated_squaring():
    step = Channel(health, health, [[0.4, 0.6], [0.3, 0.7]])
    state, power = s, step
    for _ in range(20_000):
        state >>= step
    for _ in range(100):
        power >>= power
    assert state["ill"] == pytest.approx(1 / 3)
    assert power("well")["ill"] == pytest.approx(1 / 3)


def test_relations_compose_and_invert_as_sets():
    die, parity = Space("D", range(1, 7)), Space("P", ["odd", "even"])
    f = Relation.deterministic(die, parity, lambda n: "odd" if n % 2 else "even")
    assert set(convs(f, Subset(die, {1, 2, 3}))("odd")) == {1, 3}
    assert list(Subset(die, [2, 4]) >> f) == ["even"]
    with pytest.raises(ImpossibleObservation, match="P = odd"):
        convs(f, Subset(die, [2, 4]))("odd")
    assert Relation.support(convs(M, s)) == convs(Relation.support(M), Relation.support(s))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Space("X", ["a", "b", "a"]), "'a' twice"),
        (lambda: Space("X", "ab"), "as a list"),
        (lambda: Space("X", []), "between 1 and"),
        (lambda: Space("X", range(10**12)), "between 1 and"),
        (lambda: State(health, ["1/2", "1/3"]), "sums to 5/6"),
        (lambda: State(health, [0.333, 0.666]), "sums to 0.999"),
        (lambda: State(health, [-1, 2]), "Θ = ill the negative"),
        (lambda: State(health, [math.nan, 1]), "finite"),
        (lambda: State(health, [sp.oo, 1]), "finite"),
        (lambda: State(health, [1]), "give 2"),
        (lambda: State(health, ["p", "1-p"]), "not a number"),
        (lambda: State(health, ["1e999999999", 0]), "exponents"),
        (lambda: State(health, sp.symbols("p q")), r"sums to p \+ q"),
        (lambda: Channel(health, result, [[1, 0], [1]]), "differ in length"),
        (lambda: Channel(health, result, [[1, 1], [0, 0]]), "transpose"),
        (lambda: Channel(health, Space("Y", 3), np.eye(3, 2)), "transpose"),
        (lambda: Channel(health, result, {"ill": [1, 0]}), "no row for Θ = well"),
        (lambda: Channel(["ill", "well"], result, [[1, 0], [0, 1]]), "Space"),
        (lambda: Relation(health, result, [{"positive"}, set()]), "Θ = well allows nothing"),
        (lambda: Subset(Space("N", 2), [1, 0]), "labels or flags"),
        (lambda: M("il"), "did you mean `'ill'`"),
        (lambda: convs(s, M), "give the model first"),
        (lambda: s >> Relation.identity(health), "one model"),
        (lambda: marg(s @ s, health), "more than once"),
        (lambda: marg(s @ s, 0), "from 1"),
    ],
)
def test_mistakes_name_their_cause(mistake, message):
    with pytest.raises(KernelbookError, match=message):
        mistake()


def test_a_type_error_names_both_boundaries():
    with pytest.raises(BoundaryError, match=r"ends in X.*starts from Θ"):
        M >> M
    with pytest.raises(BoundaryError, match=r"\['well', 'ill'\].*\['ill', 'well'\]"):
        State(Space("Θ", ["well", "ill"]), [1, 0]) >> M
