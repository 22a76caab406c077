"""Families averaged numerically over their parameters."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

from kernelbook import bayes as kb

m, s, p = sp.symbols("m s p")
DATA = np.array([1.2, 0.4, 2.5, 1.9])


def before(parameters, prior, likelihood):
    return kb.posterior(parameters, prior=prior, likelihood=likelihood).predictive


def test_a_likelihood_far_narrower_than_the_prior():
    found, law = before(m, kb.Laplace(0, 100), kb.Normal(m, sd=0.001)), stats.laplace(0, 100)
    x = np.array([-250.7, 3.1, 37.3])
    assert found.pdf(x) == pytest.approx(law.pdf(x))
    assert found.cdf(x) == pytest.approx(law.cdf(x))
    assert found.interval(0.9) == pytest.approx(law.interval(0.9))
    assert stats.kstest(found.sample(2000), law.cdf).pvalue > 0.01


def test_large_counts_under_a_wide_prior():
    found, rate = (
        before(m, kb.LogNormal(10, log_sd=1), kb.Poisson(m)),
        stats.lognorm(1, 0, np.e**10),
    )
    expected = integrate.quad(lambda v: rate.pdf(v) * stats.poisson.pmf(30_000, v), 28e3, 32e3)[0]
    assert found.pmf(30_000) == pytest.approx(expected)


def test_a_support_that_moves_with_the_parameter():
    found = before(m, kb.Normal(0, sd=1), kb.Uniform(m - 1, m + 1))
    assert found.pdf(0.5) == pytest.approx((stats.norm.cdf(1.5) - stats.norm.cdf(-0.5)) / 2)
    assert found.cdf(0.5) == pytest.approx(integrate.quad(stats.norm.cdf, -0.5, 1.5)[0] / 2)


@pytest.mark.parametrize("parameters", [(m, s), (s, m)])
def test_two_parameters_under_a_vague_prior(parameters):
    prior = {m: kb.Normal(0, sd=100), s: kb.Exponential(rate=1)}
    found, law = before(parameters, prior, kb.Normal(m, sd=s)), stats.norm(0, 10_002**0.5)
    assert found.pdf(37.3) == pytest.approx(law.pdf(37.3), rel=1e-5)
    assert found.cdf(37.3) == pytest.approx(law.cdf(37.3), abs=5e-4)


def test_two_parameters_give_student_t():
    found = kb.posterior((m, s), prior=1 / s, likelihood=kb.Normal(m, sd=s), data=DATA).predictive
    law = stats.t(3, DATA.mean(), DATA.std(ddof=1) * 1.25**0.5)
    assert found.interval() == pytest.approx(law.interval(0.95))
    assert stats.kstest(found.sample(2000), law.cdf).pvalue > 0.01


def test_a_mixture_with_an_unknown_weight():
    likelihood = kb.Mixture([p, 1 - p], [kb.Normal(0, sd=1), kb.Normal(3, sd=1)])
    post = kb.posterior(p, prior=kb.Beta(1, 1), likelihood=likelihood, data=DATA)
    expected = post.mean * stats.norm.cdf(1) + (1 - post.mean) * stats.norm.cdf(-2)
    assert post.predictive.cdf(1) == pytest.approx(expected)


def test_entries_off_the_diagonal():
    # A Wishart entry is a difference of two scaled chi-squares; inverting a 2 × 2 flips its sign.
    scale = np.array([[2.0, 1], [1, 3]])
    negative = stats.f(5, 5).cdf((6**0.5 - 1) / (6**0.5 + 1))
    assert kb.Wishart(5, scale=scale).marginal(1).cdf(0) == pytest.approx(negative)
    inverse = kb.InverseWishart(5, scale=np.linalg.inv(scale))
    assert inverse.marginal(2).cdf(0) == pytest.approx(1 - negative)
    scale = [[2, 1, 0], [1, 3, 0.5], [0, 0.5, 1]]
    for ours, theirs in ((kb.Wishart, stats.wishart), (kb.InverseWishart, stats.invwishart)):
        draws = theirs(7, scale).rvs(20_000, random_state=0)[:, 1, 2]
        quantiles = ours(7, scale=scale).marginal(5).quantile([0.1, 0.5, 0.9])
        shares = (draws[:, None] < quantiles).mean(axis=0)
        assert shares == pytest.approx([0.1, 0.5, 0.9], abs=0.01)


def test_the_number_of_successes_keeps_its_name():
    p = sp.Symbol("p")
    post = kb.posterior(p, prior=kb.Beta(2, 5), likelihood=kb.NegativeBinomial(3, p), data=[1, 3])
    assert post.predictive == kb.BetaNegativeBinomial(3, 8, 9)


def test_an_end_that_is_not_monotonic_in_the_parameter():
    p = sp.Symbol("p")
    arch = kb.posterior(p, prior=kb.Beta(2, 2), likelihood=kb.Uniform(0, p * (1 - p)))
    pole = kb.posterior(p, prior=kb.Uniform(0, 1), likelihood=kb.Uniform(0, 1 / p))
    assert arch.predictive.pdf(3 / 16) == pytest.approx(3)
    assert 0 < arch.predictive.cdf(3 / 16) < 0.95
    assert pole.predictive.cdf(2) == pytest.approx(0.75)


def test_a_parameter_with_few_values_gives_a_mixture():
    k = sp.Symbol("k")
    post = kb.posterior(k, prior=kb.Binomial(2, "1/2"), likelihood=kb.Poisson(k**2), data=[1])
    weights = np.array([2 * np.exp(-1), 4 * np.exp(-4)])
    expected = weights @ stats.poisson.pmf(3, [1, 4]) / weights.sum()
    assert post.predictive.pmf(3) == pytest.approx(expected)


def test_new_covariates_cut_the_range_and_the_rest_is_rescaled():
    b, x = sp.symbols("b x")
    model = {"prior": kb.Uniform(0, 1), "likelihood": kb.Bernoulli(b * x)}
    post = kb.posterior(b, **model, data=[1], covariates={x: [1]})
    assert post.predict({x: 2}).pmf([0, 1]) == pytest.approx([1 / 3, 2 / 3])


def test_huge_gamma_functions_cancel():
    a = sp.Symbol("a")
    post = kb.posterior(
        a, prior=kb.StudentT(3, 0, scale=2), likelihood=kb.BetaBinomial(1, sp.exp(a), 1)
    )
    assert post.predictive.pmf([0, 1]) == pytest.approx([0.5, 0.5])
