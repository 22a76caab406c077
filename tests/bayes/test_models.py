"""The 29 models that the conjugate-models package lists, and a few that nobody does.

Bayes' theorem is the oracle: posterior × evidence must equal likelihood × prior, with the right
side from SciPy. Since the posterior is normalised, that settles both of them.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special, stats

from kernelbook import bayes as kb

s, v = sp.symbols("s v", positive=True)
m, z, b0, b1, k = sp.symbols("m z b0 b1 k")
shares = sp.symbols("p:3")
vector, matrix = sp.MatrixSymbol("mu", 2, 1), sp.MatrixSymbol("Sigma", 2, 2)
A, B = np.array([[2, 0.5], [0.5, 1]]), np.array([[1.5, -0.2], [-0.2, 0.7]])

GAMMA = kb.Gamma(2.5, rate=1.5), stats.gamma(2.5, scale=1 / 1.5).logpdf
INVERSE = kb.InverseGamma(3, scale=2), stats.invgamma(3, scale=2).logpdf
BETA = kb.Beta(2, 3.5), stats.beta(2, 3.5).logpdf
NORMAL = kb.Normal(1, sd=2), stats.norm(1, 2).logpdf
DIRICHLET = kb.Dirichlet([1, 2, 3]), stats.dirichlet([1, 2, 3]).logpdf
VECTOR = kb.MultivariateNormal([1, 0], covariance=A), stats.multivariate_normal([1, 0], A).logpdf
NIG = (
    kb.NormalInverseGamma(1, weight=2, shape=3, scale=2),
    lambda t: stats.norm(1, (t[1] / 2) ** 0.5).logpdf(t[0]) + INVERSE[1](t[1]),
)
NG = (
    kb.NormalGamma(1, weight=2, shape=2.5, rate=1.5),
    lambda t: stats.norm(1, (t[1] * 2) ** -0.5).logpdf(t[0]) + GAMMA[1](t[1]),
)
DOSES = np.array([0.5, 1, 2, 2.5, 3, 4])


class Case(NamedTuple):
    parameters: Any
    prior: tuple
    likelihood: Any
    sampler: Any  # from the parameters to SciPy's distribution
    family: type
    truth: Any
    covariates: Any = None


def normal(mean, variance):
    return stats.norm(mean, np.sqrt(variance))


CLOSED = {
    "binomial_beta": Case(m, BETA, kb.Binomial(7, m), lambda t: stats.binom(7, t), kb.Beta, 0.4),
    "bernoulli_beta": Case(m, BETA, kb.Bernoulli(m), stats.bernoulli, kb.Beta, 0.4),
    "negative_binomial_beta": Case(
        m, BETA, kb.NegativeBinomial(3, m), lambda t: stats.nbinom(3, t), kb.Beta, 0.4
    ),
    "geometric_beta": Case(m, BETA, kb.Geometric(m), stats.geom, kb.Beta, 0.4),
    "categorical_dirichlet": Case(
        shares,
        DIRICHLET,
        kb.Categorical(shares),
        lambda t: stats.rv_discrete(values=(range(3), t)),
        kb.Dirichlet,
        [0.25, 0.25, 0.5],
    ),
    "multinomial_dirichlet": Case(
        shares,
        DIRICHLET,
        kb.Multinomial(5, shares),
        lambda t: stats.multinomial(5, t),
        kb.Dirichlet,
        [0.25, 0.25, 0.5],
    ),
    "poisson_gamma": Case(s, GAMMA, kb.Poisson(s), stats.poisson, kb.Gamma, 2),
    "exponential_gamma": Case(
        s, GAMMA, kb.Exponential(rate=s), lambda t: stats.expon(0, 1 / t), kb.Gamma, 2
    ),
    "gamma_known_shape": Case(
        s, GAMMA, kb.Gamma(3, rate=s), lambda t: stats.gamma(3, 0, 1 / t), kb.Gamma, 2
    ),
    "inverse_gamma_known_rate": Case(
        s, GAMMA, kb.InverseGamma(3, scale=s), lambda t: stats.invgamma(3, 0, t), kb.Gamma, 2
    ),
    "normal_known_variance": Case(
        m, NORMAL, kb.Normal(m, variance=3), lambda t: normal(t, 3), kb.Normal, 2
    ),
    "normal_known_precision": Case(
        m, NORMAL, kb.Normal(m, precision=4), lambda t: normal(t, 0.25), kb.Normal, 2
    ),
    "normal_known_mean": Case(
        v, INVERSE, kb.Normal(1, variance=v), lambda t: normal(1, t), kb.InverseGamma, 2
    ),
    "normal": Case(
        (m, s),
        NG,
        kb.Normal(m, precision=s),
        lambda t: normal(t[0], 1 / t[1]),
        kb.NormalGamma,
        (1, 2),
    ),
    "normal_normal_inverse_gamma": Case(
        (m, v), NIG, kb.Normal(m, variance=v), lambda t: normal(*t), kb.NormalInverseGamma, (1, 2)
    ),
    "linear_regression": Case(
        (b0, b1, v),
        (
            kb.NormalInverseGamma([1, 0], weight=A, shape=3, scale=2),
            lambda t: (
                stats.multivariate_normal([1, 0], t[1] * np.linalg.inv(A)).logpdf(t[0])
                + INVERSE[1](t[1])
            ),
        ),
        kb.Normal(b0 + b1 * z, variance=v),
        lambda t: normal(t[0][0] + t[0][1] * DOSES, t[1]),
        kb.NormalInverseGamma,
        ([1, 2], 0.5),
        {z: DOSES},
    ),
    "uniform_pareto": Case(
        s,
        (kb.Pareto(3, scale=1), stats.pareto(3).logpdf),
        kb.Uniform(0, s),
        lambda t: stats.uniform(0, t),
        kb.Pareto,
        2,
    ),
    "pareto_gamma": Case(
        s, GAMMA, kb.Pareto(s, scale=2), lambda t: stats.pareto(t, 0, 2), kb.Gamma, 2
    ),
    "von_mises_known_concentration": Case(
        m,
        (kb.VonMises(1, 2), stats.vonmises(2, 1).logpdf),
        kb.VonMises(m, 3),
        lambda t: stats.vonmises(3, t),
        kb.VonMises,
        1.5,
    ),
    "multivariate_normal_known_covariance": Case(
        vector,
        VECTOR,
        kb.MultivariateNormal(vector, covariance=B),
        lambda t: stats.multivariate_normal(t, B),
        kb.MultivariateNormal,
        [1, 2],
    ),
    "multivariate_normal_known_precision": Case(
        vector,
        VECTOR,
        kb.MultivariateNormal(vector, precision=B),
        lambda t: stats.multivariate_normal(t, np.linalg.inv(B)),
        kb.MultivariateNormal,
        [1, 2],
    ),
    "multivariate_normal_known_mean": Case(
        matrix,
        (kb.InverseWishart(4, scale=A), stats.invwishart(4, A).logpdf),
        kb.MultivariateNormal([1, 2], covariance=matrix),
        lambda t: stats.multivariate_normal([1, 2], t),
        kb.InverseWishart,
        B,
    ),
    "multivariate_normal": Case(
        (vector, matrix),
        (
            kb.NormalInverseWishart([1, 0], weight=2, df=4, scale=A),
            lambda t: (
                stats.multivariate_normal([1, 0], t[1] / 2).logpdf(t[0])
                + stats.invwishart(4, A).logpdf(t[1])
            ),
        ),
        kb.MultivariateNormal(vector, covariance=matrix),
        lambda t: stats.multivariate_normal(*t),
        kb.NormalInverseWishart,
        ([1, 2], B),
    ),
    "log_normal": Case(
        (m, v),
        NIG,
        kb.LogNormal(m, log_variance=v),
        lambda t: stats.lognorm(t[1] ** 0.5, 0, math.exp(t[0])),
        kb.NormalInverseGamma,
        (1, 2),
    ),
    "weibull_inverse_gamma_known_shape": Case(
        s,
        INVERSE,
        kb.Weibull(3, scale=s ** sp.Rational(1, 3)),
        lambda t: stats.weibull_min(3, 0, t ** (1 / 3)),
        kb.InverseGamma,
        2,
    ),
    "wishart precision": Case(
        matrix,
        (kb.Wishart(4, scale=A), stats.wishart(4, A).logpdf),
        kb.MultivariateNormal([1, 2], precision=matrix),
        lambda t: stats.multivariate_normal([1, 2], np.linalg.inv(t)),
        kb.Wishart,
        B,
    ),
    "exposures": Case(
        s, GAMMA, kb.Poisson(s * z), lambda t: stats.poisson(t * DOSES), kb.Gamma, 2, {z: DOSES}
    ),
    "laplace scale": Case(
        s, INVERSE, kb.Laplace(1, s), lambda t: stats.laplace(1, t), kb.InverseGamma, 2
    ),
    "lomax shape": Case(
        s, GAMMA, kb.Lomax(s, scale=2), lambda t: stats.lomax(t, 0, 2), kb.Gamma, 2
    ),
    "beta with one shape": Case(s, GAMMA, kb.Beta(s, 1), lambda t: stats.beta(t, 1), kb.Gamma, 2),
    "chance of failure": Case(
        m, BETA, kb.Binomial(3, 1 - m), lambda t: stats.binom(3, 1 - t), kb.Beta, 0.4
    ),
    "weighted normal": Case(
        m,
        NORMAL,
        kb.Normal(m * z, variance=z),
        lambda t: normal(t * DOSES, DOSES),
        kb.Normal,
        2,
        {z: DOSES},
    ),
}


def log_likelihood(case, point, data):
    sampler = case.sampler(point)
    return (sampler.logpmf if case.likelihood.discrete else sampler.logpdf)(data).sum()


def fit(case, data, covariates=None):
    covariates = covariates or case.covariates
    return kb.posterior(
        case.parameters,
        prior=case.prior[0],
        likelihood=case.likelihood,
        data=data,
        covariates=covariates,
    )


def simulate(case, seed):
    return case.sampler(case.truth).rvs(size=6, random_state=seed)


@pytest.mark.parametrize("name", CLOSED)
@pytest.mark.parametrize("seed", range(2))
def test_posterior_times_evidence_is_likelihood_times_prior(name, seed):
    case = CLOSED[name]
    data = simulate(case, seed)
    post = fit(case, data)
    assert (type(post.distribution), post.method) == (case.family, "exact")
    draws = post.distribution.sample(3, seed=seed)
    for point in zip(*draws, strict=True) if isinstance(draws, tuple) else draws:
        joint = log_likelihood(case, point, data) + case.prior[1](point)
        assert post.distribution.log_pdf(point) + post.log_evidence == pytest.approx(joint)


@pytest.mark.parametrize(
    "name", [n for n, c in CLOSED.items() if isinstance(c.parameters, sp.Symbol)]
)
def test_the_closed_form_agrees_with_numerical_integration(name):
    case = CLOSED[name]
    data = simulate(case, 2)
    post = fit(case, data)
    nodes, weights = special.roots_legendre(60)
    low, high = post.distribution.quantile([1e-7, 1 - 1e-7])
    x = low + (high - low) * (nodes + 1) / 2
    if low > 0:
        x, weights = low * (high / low) ** ((nodes + 1) / 2), weights * math.log(high / low) / 2
    weights = weights * (x if low > 0 else (high - low) / 2)
    sampler = case.sampler(x[:, None])
    logs = (sampler.logpmf if case.likelihood.discrete else sampler.logpdf)(data).sum(axis=1)
    masses = weights * np.exp(logs + case.prior[1](x))
    assert float(post.evidence) == pytest.approx(masses.sum(), rel=1e-4)
    assert float(post.mean) == pytest.approx(masses @ x / masses.sum(), rel=1e-4)


@pytest.mark.parametrize("name", CLOSED)
def test_updating_equals_a_batch_and_the_predictive_is_the_ratio_of_evidences(name):
    case = CLOSED[name]
    data = simulate(case, 3)
    early, late = ({z: part} if case.covariates else {} for part in (DOSES[:5], DOSES[5:]))
    first, batch = fit(case, data[:5], early), fit(case, data)
    second = first.update(data[5:], late)
    assert second.distribution == batch.distribution
    assert second.log_evidence == pytest.approx(batch.log_evidence)
    predictive = first.predict({z: DOSES[5]}) if case.covariates else first.predictive
    assert predictive.log_pdf(data[5]) == pytest.approx(batch.log_evidence - first.log_evidence)


@pytest.mark.parametrize("name", CLOSED)
def test_every_derivation_is_written_and_none_is_refuted(name):
    case = CLOSED[name]
    steps = fit(case, simulate(case, 4)).derivation.exhibit().steps
    assert steps[-1].exhibits[-1].tex.count(r"\sim") == 1


def test_hypergeometric_beta_binomial():
    likelihood = kb.Hypergeometric(population=50, successes=k, draws=10)
    post = kb.posterior(k, prior=kb.BetaBinomial(50, 2, 3), likelihood=likelihood, data=[4])
    assert post.distribution == kb.Shifted(kb.BetaBinomial(40, 6, 9), by=4)
    counts = np.arange(51)
    joint = stats.betabinom(50, 2, 3).pmf(counts) * stats.hypergeom(50, counts, 10).pmf(4)
    assert post.pdf(counts) == pytest.approx(joint / joint.sum())
    assert float(post.evidence) == pytest.approx(joint.sum())
    again = joint @ stats.hypergeom(50, counts, 10).pmf(3) / joint.sum()
    assert post.predictive.pdf(3) == pytest.approx(again)


def test_hypergeometric_updates_equal_the_batch():
    likelihood = kb.Hypergeometric(population=50, successes=k, draws=10)
    model = {"prior": kb.BetaBinomial(50, 2, 3), "likelihood": likelihood}
    counts = np.arange(51)
    joint = stats.betabinom(50, 2, 3).pmf(counts)
    joint *= stats.hypergeom(50, counts, 10).pmf([[4], [7], [2]]).prod(axis=0)
    stepwise = kb.posterior(k, **model, data=[4]).update([7]).update([2])
    for post in (stepwise, kb.posterior(k, **model, data=[4, 7, 2])):
        assert post.pdf(counts) == pytest.approx(joint / joint.sum())
        assert float(post.evidence) == pytest.approx(joint.sum())


SHARES = [0.2, 0.55, 0.4, 0.7]
# Their conjugate priors have no constant in closed form: the prior, the likelihood, the updated
# kernel, and that kernel for SciPy.
KERNELS = {
    "gamma_known_rate": (
        s,
        3 ** (s - 1) * 2**s / sp.gamma(s),
        kb.Gamma(s, rate=2),
        (3 * np.prod(SHARES) * 2**5) ** s / sp.gamma(s) ** 5,
    ),
    "von_mises_known_direction": (
        s,
        sp.exp(s) / sp.besseli(0, s) ** 3,
        kb.VonMises(0, s),
        sp.exp(s * (1 + np.cos(SHARES).sum())) / sp.besseli(0, s) ** 7,
    ),
    "gamma": (
        (s, v),
        v**s * sp.exp(-2 * v) / sp.gamma(s),
        kb.Gamma(s, rate=v),
        np.prod(SHARES) ** s * v ** (5 * s) * sp.exp(-v * (2 + sum(SHARES))) / sp.gamma(s) ** 5,
    ),
    "beta": (
        (s, v),
        sp.Rational(1, 4) ** (s + v) / sp.beta(s, v),
        kb.Beta(s, v),
        (np.prod(SHARES) / 4) ** s * (np.prod(1 - np.array(SHARES)) / 4) ** v / sp.beta(s, v) ** 5,
    ),
}


@pytest.mark.parametrize("name", KERNELS)
def test_without_a_constant_the_kernel_is_updated_and_integrated(name):
    parameters, prior, likelihood, updated = KERNELS[name]
    post = kb.posterior(parameters, prior=prior, likelihood=likelihood, data=SHARES)
    assert (post.distribution, post.method) == (None, "quadrature")
    ratios = [float((post.kernel.expression / updated).subs({s: x, v: 3 / x})) for x in (0.5, 2.0)]
    assert ratios[0] == pytest.approx(ratios[1])
    x = np.geomspace(1e-4, 24, 801)
    density = sp.lambdify((s, v), updated, "scipy")(x[:, None], x)
    density = integrate.simpson(np.broadcast_to(density, (801, 801)), x=x)
    mean = integrate.simpson(x * density, x=x) / integrate.simpson(density, x=x)
    assert post.marginal(s).mean == pytest.approx(mean, rel=2e-3)
