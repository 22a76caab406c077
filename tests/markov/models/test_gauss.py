import random
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

from kernelbook.markov import (
    Euclidean,
    GaussianChannel,
    GaussianState,
    ImpossibleObservation,
    ModelError,
    Network,
    convs,
)
from markov.models.samplers import ExactGauss, FloatGauss

X, Y, plane = Euclidean("X"), Euclidean("Y"), Euclidean("P", ["position", "speed"])


def test_the_symbolic_update_adds_precisions():
    m, y, v, r = sp.symbols("m y v r", positive=True)
    post = convs(GaussianChannel(X, Y, 1, covariance=r), GaussianState(X, mean=m, covariance=v))(y)
    assert sp.simplify(1 / post.variance - 1 / v - 1 / r) == 0
    assert sp.simplify(post.mean / post.variance - m / v - y / r) == 0


def test_an_exact_update_and_its_formula():
    F = convs(
        GaussianChannel(X, Y, 2, offset=1, covariance=1), GaussianState(X, mean=0, covariance=1)
    )
    assert (F(3).mean, F(3).variance) == (Fraction(4, 5), Fraction(1, 5))
    assert F.exhibit().tex == (
        r"X \mid Y \sim \mathcal{N}\left(\frac{2}{5}\, Y -\frac{2}{5},\ \frac{1}{5}\right)"
    )


def test_a_long_filter_agrees_with_the_kalman_equations():
    A, Q, H, R = np.array([[1, 0.1], [0, 1]]), np.diag([0.01, 0.1]), np.array([[1.0, 0]]), 0.5
    move = GaussianChannel(plane, plane, A, covariance=Q)
    look = GaussianChannel(plane, Y, H, covariance=R)
    mean, P = np.zeros(2), np.eye(2)
    belief = GaussianState(plane, mean=mean, covariance=P)
    for y in np.random.default_rng(0).normal(size=300).cumsum():
        belief = convs(look, belief >> move)(y)
        mean, P = A @ mean, A @ P @ A.T + Q
        gain = P @ H.T / (H @ P @ H.T + R)
        mean, P = mean + gain @ (y - H @ mean), P - gain @ H @ P
    assert belief.mean == pytest.approx(mean)
    assert belief.covariance == pytest.approx(P)
    assert belief["speed"].mean == pytest.approx(mean[1])
    assert belief.table(format=".2f").exhibit().rows[1][:2] == ["speed", f"{mean[1]:.2f}"]


@pytest.mark.parametrize("seed", range(40))
def test_floats_find_the_exact_rank(seed):
    inverses = []
    for sampler in (ExactGauss, FloatGauss):
        sample = sampler(random.Random(seed))
        A, B, C = (sample.space(name) for name in "ABC")
        model = sample.morphism(A, B) >> sample.morphism(B, B @ C)
        inverses.append(convs(model, sample.state(A)))
    assert inverses[0] == inverses[1]


@pytest.mark.parametrize("prior_variance", [1e6, 1e12, 1e30])
def test_a_vague_prior_loses_no_precision(prior_variance):
    twice = GaussianChannel(X, Euclidean("Y", 2), [1.0, 1.0], covariance=1e-6)
    post = convs(twice, GaussianState(X, mean=0, covariance=prior_variance))([1, 2])
    assert (post.mean, post.variance) == pytest.approx((1.5, 5e-7), rel=1e-9, abs=0)


def test_a_small_difference_of_large_means_survives():
    times = GaussianState(plane, mean=[1.7e12 + 1, 1.7e12], covariance=1)
    assert (times >> GaussianChannel(plane, X, [1, -1])).mean == 1


@pytest.mark.parametrize("tenth", [Fraction(1, 10), 0.1])
def test_an_observation_off_the_support_has_no_posterior(tenth):
    line = GaussianChannel(X, plane, [tenth, 3 * tenth], offset=[0, 1])
    prior = GaussianState(X, mean=0, covariance=1)
    F = convs(line, prior)
    assert (F([1, 4]).mean, F([1, 4]).variance) == (pytest.approx(10), 0)
    assert (prior >> line >> F).variance == pytest.approx(1)
    with pytest.raises(ImpossibleObservation, match=r"P = \[1, 5\]"):
        F([1, 5])
    with pytest.raises(ImpossibleObservation, match="of P"):
        _ = (GaussianState(plane, mean=[1, 4], covariance=1) >> F).mean


def test_a_gaussian_network_explains_away():
    total = Euclidean("S")
    causes = [GaussianState(space, mean=0, covariance=1) for space in (X, Y)]
    network = Network([*causes, GaussianChannel(X @ Y, total, [1, 1], covariance=1)])
    assert network.query(X, given={total: 3}).mean == 1
    assert network.query(X, given={total: 3, Y: 3}).mean == 0
    assert network.query(total).variance == 3


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: GaussianState(plane, mean=0, covariance=[[1, 2], [2, 1]]), "semidefinite"),
        (lambda: GaussianState(plane, mean=0, covariance=[[0.0, 1], [1, 0]]), "semidefinite"),
        (lambda: GaussianState(X, mean=0, covariance=-1e-20), "semidefinite"),
        (lambda: GaussianState(plane, mean=0, covariance=[[1, 0], [0.5, 1]]), "symmetric"),
        (lambda: GaussianState(plane, mean=[1, 2, 3], covariance=1), r"needs \(2,\)"),
        (lambda: GaussianChannel(plane, Y, [[1], [0]]), "a row for each output"),
        (lambda: GaussianChannel.identity(plane)(1), "2 coordinates"),
    ],
)
def test_mistakes_name_their_cause(mistake, message):
    with pytest.raises(ModelError, match=message):
        mistake()
