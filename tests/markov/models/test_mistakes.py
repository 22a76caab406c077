"""Comparisons that floats could blur, and input that is not what the models expect."""

import pytest

from kernelbook.markov import (
    Channel,
    Copy,
    Euclidean,
    GaussianChannel,
    GaussianState,
    ImpossibleObservation,
    ModelError,
    Relation,
    Space,
    State,
    almost_surely_equal,
    convs,
    evaluate,
)

A, B = Space("A", ["a", "b"]), Space("B", 2)
X, Y, V = Euclidean("X"), Euclidean("Y"), Euclidean("V", 2)


def test_a_rare_input_still_counts_almost_surely():
    f, g = Channel(A, B, [[1, 0], [0, 1]]), Channel(A, B, [[0, 1], [0, 1]])
    assert not almost_surely_equal(f, g, State(A, [1e-20, 1.0]))
    assert almost_surely_equal(f, g, State(A, [0.0, 1.0]))


def test_a_large_offset_hides_no_difference_of_slope():
    def line(slope):
        return GaussianChannel(X, Y, slope, offset=1e12)

    assert line(1.0) != line(2.0)
    assert line(0.1 + 0.2) == line(0.3)


def test_a_large_mean_hides_no_impossible_observation():
    twice = GaussianChannel(X, V, [[1.0], [1.0]])
    inverse = convs(twice, GaussianState(X, mean=1e9, covariance=1))
    assert inverse([1e9 + 0.1, 1e9 + 0.1]).mean == pytest.approx(1e9 + 0.1, abs=1e-6)
    with pytest.raises(ImpossibleObservation):
        inverse([1e9, 1e9 + 0.5])


@pytest.mark.parametrize("function", [{"b": 0, "a": 1}, [1, 0], lambda label: int(label == "a")])
def test_a_function_may_be_a_dict_or_a_list(function):
    assert Channel.deterministic(A, B, function).matrix.tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Channel.deterministic(A, B, 0), "one outcome for each"),
        (lambda: Relation.support(GaussianChannel(X, Y, 1)), "finite Channel"),
        (lambda: A @ X, "different models"),
        (lambda: evaluate(Copy(A.object), [A]), "as a dict"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ModelError, match=message):
        mistake()
