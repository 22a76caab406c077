"""Arguments as people spell them: the same answer, or one of our errors."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp

from kernelbook import bayes as kb

lam, t, z = sp.symbols("lambda t z", positive=True)
PRIOR = kb.Gamma(2, rate=1)
FRAME = pd.DataFrame({"count": [5, 4, 3], "t": [1, 2, 3]})


def counts(data):
    return kb.posterior(lam, prior=PRIOR, likelihood=kb.Poisson(lam), data=data)


def exposed(covariates, data=(5, 4, 3), prior=PRIOR):
    likelihood = kb.Poisson(lam * t)
    return kb.posterior(lam, prior=prior, likelihood=likelihood, data=data, covariates=covariates)


@pytest.mark.parametrize(
    "data",
    [
        FRAME["count"],
        FRAME.sort_values("count")["count"],
        FRAME.set_index("t")["count"],
        FRAME["count"].astype("Int64"),
        pd.Series([5, 4, 3], index=list("abc"), name="count"),
        pd.Series([5, 4, 3], index=pd.date_range("2020", periods=3), name="count"),
        {"a": 5, "b": 4, "c": 3}.values(),
    ],
)
def test_a_column_of_counts_is_data(data):
    assert counts(data).distribution == kb.Gamma(14, rate=4)


@pytest.mark.parametrize(
    "values",
    [
        [0, 1, 1, 1, 2, 2],
        [0.0, 2.0, 2.0],
        pd.Categorical([1, 3, 3]),
        ["1", "2", "2"],
        [True, False],
    ],
)
@pytest.mark.parametrize("normalize", [False, True])
def test_value_counts_are_never_taken_for_observations(values, normalize):
    table = pd.Series(values).value_counts(normalize=normalize)
    for ordered in (
        table,
        table.sort_index(),
        table.sort_values(),
        pd.Series(values).value_counts(sort=False),
        pd.DataFrame({"k": values}).value_counts(),
    ):
        with pytest.raises(kb.DataError, match="to_dict"):
            counts(ordered)


@pytest.mark.parametrize("covariates", [{"t": [1, 2, 3]}, FRAME[["t"]], {t: FRAME["t"]}])
def test_covariates_by_name(covariates):
    post = exposed(covariates, FRAME["count"])
    assert post.distribution == kb.Gamma(14, rate=7)
    assert post.update([5, 4, 3], covariates).distribution == kb.Gamma(26, rate=13)
    assert post.predict({"t": 2}).mean == 4
    assert post.predictive.mean == 2 * t


def test_a_generator_serves_each_component_of_a_mixture():
    prior = kb.Mixture([0.5, 0.5], [PRIOR, kb.Uniform(0, 9)])
    assert (
        exposed({t: iter([1, 2, 3])}, prior=prior).mean == exposed(FRAME[["t"]], prior=prior).mean
    )


def test_a_bayes_factor_takes_the_same_data_in_any_form():
    assert kb.bayes_factor(counts([3, 3]).update([4]), counts({4: 1, 3: 2})) == 1


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: exposed({t: FRAME["t"]}, FRAME["count"][::-1]), "another order"),
        (lambda: exposed({t: 1}).predict({z: 1}), "covariate z"),
        (lambda: exposed({t: 1}).predict({lam: 1}), "covariate lambda"),
        (lambda: exposed({t: 1}).update([1], 5), "dict"),
        (lambda: kb.bayes_factor(counts([1, 2]), counts([10, 20])), "different observations"),
        (lambda: kb.bayes_factor(counts([1]), 3), "two results"),
        (lambda: counts([1]).interval([0.5, 0.9]), "mass"),
        (lambda: counts([1]).sample((2, 3)), "size"),
        (lambda: counts([1]).sample(3, seed=-1), "seed"),
        (lambda: counts([1]).summary(format="zz"), "format"),
        (lambda: counts([1]).plot(x_range=(1, 2, 3)), "x_range"),
        (lambda: PRIOR.plot(x_range=(0, np.inf)), "x_range"),
        (lambda: PRIOR.cdf([[1], [2, 3]]), "lengths"),
        (lambda: PRIOR.pmf(1), "pdf"),
        (lambda: kb.Mixture([1], PRIOR), "each weight"),
        (lambda: kb.kernel(t, t, support=5), "low, high"),
    ],
)
def test_a_wrong_argument_is_named(attempt, words):
    with pytest.raises(kb.BayesError, match=words):
        attempt()
