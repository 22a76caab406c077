"""The likelihood is zero where it is undefined, whatever the symbols assume."""

import math

import pytest
import sympy as sp
from scipy import integrate, stats

from kernelbook import bayes as kb

s, t = sp.symbols("s t", positive=True)
m = sp.Symbol("m")
DATA = [1, 0, 1]


@pytest.mark.parametrize("symbol", [s, m])
@pytest.mark.parametrize(
    ("family", "density", "low", "high"),
    [
        (kb.Poisson, lambda v: stats.poisson.pmf(DATA, v), 0, 30),
        (lambda v: kb.Poisson(1 + v), lambda v: stats.poisson.pmf(DATA, 1 + v), -1, 30),
        (kb.Bernoulli, lambda v: stats.bernoulli.pmf(DATA, v), 0, 1),
        (lambda v: kb.Normal(0, sd=v), lambda v: stats.norm.pdf(DATA, 0, v), 0, 30),
        (lambda v: kb.Laplace(0, v), lambda v: stats.laplace.pdf(DATA, 0, v), 0, 30),
        (lambda v: kb.Normal(sp.log(v), sd=1), lambda v: stats.norm.pdf(DATA, math.log(v)), 0, 30),
    ],
)
def test_a_normal_prior_is_cut_to_valid_values(symbol, family, density, low, high):
    post = kb.posterior(symbol, prior=kb.Normal(0, sd=2), likelihood=family(symbol), data=DATA)

    def moment(order):
        def joint(v):
            return v**order * math.exp(-v * v / 8) / math.sqrt(8 * math.pi) * density(v).prod()

        return integrate.quad(joint, low, high)[0]

    assert post.evidence == pytest.approx(moment(0))
    assert post.mean == pytest.approx(moment(1) / moment(0))


def test_exposures_and_other_priors_cut_the_range_too():
    rate = kb.posterior(
        s, prior=kb.Normal(0, sd=5), likelihood=kb.Poisson(s * t), data=[3], covariates={t: [2]}
    )
    prior = {s: kb.Normal(0, sd=1), m: kb.Normal(0, sd=s)}
    spread = kb.posterior((m, s), prior=prior, likelihood=kb.Normal(m, sd=1), data=DATA)
    assert rate.quantile(0) == spread.marginal(s).quantile(0) == 0


def test_the_prior_gives_the_range_where_the_likelihood_allows_it():
    post = kb.posterior(s, prior=kb.Normal(0, sd=1), likelihood=kb.Normal(s, sd=1), data=[-2])
    assert post.distribution == kb.Normal(-1, variance="1/2")


@pytest.mark.parametrize(
    ("prior", "likelihood"),
    [(kb.Normal(0, sd=1), kb.Laplace(s, 1)), (kb.Laplace(0, 1), kb.Normal(s, sd=1))],
)
def test_an_absolute_value_is_not_dropped_on_a_false_assumption(prior, likelihood):
    with pytest.raises(kb.ModelError, match="real=True"):
        kb.posterior(s, prior=prior, likelihood=likelihood, data=[-2])


@pytest.mark.parametrize("size", [m, sp.Symbol("N", integer=True, positive=True)])
def test_a_number_of_trials_is_whole_under_a_continuous_prior(size):
    post = kb.posterior(size, prior=kb.Uniform(0, 100), likelihood=kb.Binomial(size, 0.5), data=[5])
    assert (post.mean, post.evidence) == pytest.approx((11, 2 / 101))


def test_substitution_checks_the_parameter_as_it_was_spelt():
    with pytest.raises(kb.ParameterError, match=r"sd .* is -1"):
        kb.Normal(0, sd=m).subs(m, -1)
