"""One term is proved, drawn and evaluated, and the answers agree."""

import random
from fractions import Fraction
from itertools import combinations

import pytest

from kernelbook.document import Diagrams
from kernelbook.markov import (
    UNIT,
    Box,
    Channel,
    Copy,
    Discard,
    Identity,
    ModelError,
    Network,
    Object,
    Space,
    State,
    Swap,
    condit,
    convs,
    evaluate,
    joint,
    marg,
    prove,
)
from markov.models.samplers import ExactFinite, ExactGauss, Possibilistic

X, Y = Object("X"), Object("Y")
s, t, f = Box("s", UNIT, X), Box("t", UNIT, X @ X), Box("f", X, X)
d = Box("d", X, X, deterministic=True)
F = convs(f, s)
bit = Space("B", 2)


def random_state(generator):
    """A term I → X ⊗ X from few enough parts that two of them are often equal."""
    step = generator.choice
    term = step(
        [t, s @ s, s >> Copy(X), joint(s, f), joint(s >> f, F), joint(marg(t, 1), condit(t))]
    )
    for _ in range(generator.randint(0, 2)):
        box = step([f, d, F, condit(t), Discard(X) >> s, Identity(X)])
        term >>= step(
            [box @ X, X @ box, box @ box, Swap(X, X), X @ Discard(X) >> Copy(X) >> X @ box]
        )
    return term


def random_values(sample):
    space = sample.space("X")
    if isinstance(sample, ExactGauss):
        function = sample.model(space, space, sample.matrix(space.dimension, space.dimension))
    else:
        space = Space("X", 3)
        function = sample.model.deterministic(space, space, lambda _: sample.random.randrange(3))
    values = {s: sample.state(space), t: sample.state(space @ space), d: function}
    return values | {f: sample.morphism(space, space)}


def test_the_prover_never_contradicts_evaluation():
    generator = random.Random(0)
    terms = [random_state(generator) for _ in range(40)]
    samplers = [ExactFinite] * 12 + [Possibilistic, ExactGauss] * 3
    worlds = [random_values(sampler(generator)) for sampler in samplers]
    results = [[evaluate(term, values) for values in worlds] for term in terms]
    verdicts = []
    for (left, lefts), (right, rights) in combinations(zip(terms, results, strict=True), 2):
        agree = all(a == b for a, b in zip(lefts, rights, strict=True))
        proof = prove(left, right, timeout=0.05)
        verdicts.append((proof.verdict, bool(proof.rewrites)))
        assert proof.verdict != ("refuted" if agree else "proved"), (left, right)
    assert {("proved", True), ("proved", False), ("refuted", False)} <= set(verdicts)


def test_one_term_is_proved_drawn_and_evaluated():
    theta = Object(r"\Theta")
    prior, model = Box("s", UNIT, theta), Box("M", theta, X)
    inverse = convs(model, prior)
    assert prove(joint(prior, model) >> Swap(theta, X), joint(prior >> model, inverse))
    assert isinstance(inverse.exhibit(), Diagrams)
    rows = [["0.99", "0.01"], ["0.05", "0.95"]]
    values = {"s": State(bit, ["1/100", "99/100"]), model: Channel(bit, bit, rows)}
    assert evaluate(inverse, values)(0)[0] == Fraction(1, 6)


def test_a_wire_may_stand_for_a_product():
    pair = State.uniform(bit @ bit)
    assert evaluate(s >> Copy(X), {s: pair}) == pair >> Channel.copy(bit @ bit)
    assert evaluate(Swap(X, Y), {X: bit @ bit, "Y": bit}) == Channel.swap(bit @ bit, bit)


def test_a_deep_term_needs_no_recursion():
    term = s
    for _ in range(5_000):
        term >>= f
    flip = Channel.deterministic(bit, bit, lambda value: 1 - value)
    assert evaluate(term, {s: State.point(bit, 1), f: flip})[1] == 1


def test_a_network_is_drawn_with_the_names_of_its_parts():
    network = Network([State.uniform(bit, name="coin"), Channel(bit, Space("C", 1), [[1], [1]])])
    [link] = network.exhibit().links
    assert "coin" in "".join(glyphs.text for glyphs in link.drawing.glyphs)


@pytest.mark.parametrize(
    ("term", "values", "message"),
    [
        (s >> f, {s: State.uniform(bit)}, "f has no value"),
        (Copy(Y), {}, "Y has no value"),
        (f, {f: Channel(bit, Space("C", 1), [[1], [1]])}, "X stands for"),
        (d, {d: Channel.discard(bit) >> State.uniform(bit)}, "declared deterministic"),
    ],
)
def test_values_that_do_not_fit_are_refused(term, values, message):
    with pytest.raises(ModelError, match=message):
        evaluate(term, values)
