"""One suite of laws, run in every model on seeded random morphisms."""

import random

import pytest

from kernelbook.markov import almost_surely_equal, condit, convs, joint, marg
from markov.models.samplers import SAMPLERS


@pytest.fixture(
    params=[(name, seed) for name in SAMPLERS for seed in range(SAMPLERS[name].seeds)], ids=str
)
def world(request):
    name, seed = request.param
    sampler = SAMPLERS[name](random.Random(seed))
    return sampler, sampler.model, *(sampler.space(name) for name in "XYZ")


def test_copy_and_discard_form_a_commutative_comonoid(world):
    _, C, X, Y, _ = world
    copy = C.copy(X)
    assert copy >> copy @ X == copy >> X @ copy
    assert copy >> C.discard(X) @ X == C.identity(X) == copy >> X @ C.discard(X)
    assert copy >> C.swap(X, X) == copy
    assert C.copy(X @ Y) == copy @ C.copy(Y) >> X @ C.swap(X, Y) @ Y


def test_discard_and_swap_are_natural(world):
    sample, C, X, Y, Z = world
    f, g = sample.morphism(X, Y), sample.morphism(Y, Z)
    assert f >> C.discard(Y) == C.discard(X)
    assert f @ g >> C.swap(Y, Z) == C.swap(X, Y) >> g @ f
    assert marg(f @ g, 1) == f @ C.discard(Y)


def test_a_joint_is_its_marginal_followed_by_its_conditional(world):
    sample, C, X, Y, _ = world
    s = sample.state(X @ Y)
    assert s == s >> C.copy(X) @ C.discard(Y) >> X @ condit(s)
    assert s == joint(marg(s, Y), condit(s, Y)) >> C.swap(Y, X)


def test_conditionals_keep_their_parameter(world):
    sample, C, X, Y, A = world
    f = sample.morphism(A, X @ Y)
    assert f == C.copy(A) >> (marg(f, X) >> C.copy(X)) @ A >> X @ condit(f)


def test_the_inversion_equation(world):
    sample, C, X, Y, _ = world
    s, M = sample.state(X), sample.morphism(X, Y)
    assert s >> C.copy(X) >> X @ M >> C.swap(X, Y) == s >> M >> C.copy(Y) >> Y @ convs(M, s)


def test_inversion_is_a_dagger_almost_surely(world):
    sample, C, X, Y, Z = world
    s, f, g = sample.state(X), sample.morphism(X, Y), sample.morphism(Y, Z)
    assert almost_surely_equal(convs(C.identity(X), s), C.identity(X), s)
    assert almost_surely_equal(convs(convs(f, s), s >> f), f, s)
    assert almost_surely_equal(convs(f >> g, s), convs(g, s >> f) >> convs(f, s), s >> f >> g)
    t = sample.state(Y)
    assert almost_surely_equal(convs(f @ g, s @ t), convs(f, s) @ convs(g, t), s @ t >> f @ g)


@pytest.mark.parametrize("name", SAMPLERS)
def test_equality_tells_copying_from_repeating(name):
    sample = SAMPLERS[name](random.Random(0))
    states = [sample.state(sample.space("X")) for _ in range(12)]
    assert not all(state.is_deterministic for state in states)
    assert sample.model.copy(states[0].cod).is_deterministic
