import pytest
import sympy as sp
from scipy import integrate, stats

from kernelbook import KernelbookError
from kernelbook.bayes import (
    Beta,
    Binomial,
    Cauchy,
    Exponential,
    Gamma,
    Mixture,
    NegativeBinomial,
    Normal,
    NormalInverseGamma,
    Poisson,
    Sample,
    posterior,
)
from kernelbook.markov import (
    ImpossibleObservation,
    Network,
    Parametric,
    ParametricState,
    almost_surely_equal,
    condit,
    convs,
    joint,
    marg,
)

lam, a, b, v = sp.symbols("lambda a b v", positive=True)
x, y, mu, theta = sp.symbols("x y mu theta")
n = sp.Symbol("n", positive=True, integer=True)
prior = ParametricState(lam, Gamma(shape=a, rate=b))
count = Parametric(lam, x, Poisson(lam))


def test_inversion_is_the_kernel_method():
    F = convs(count, prior)
    assert F.distribution == Gamma(shape=a + x, rate=b + 1)
    assert F(3).distribution == Gamma(shape=a + 3, rate=b + 1)
    assert Parametric(x, lam, Gamma(shape=a + x, rate=b + 1)) == F
    assert Parametric(x, lam, Gamma(shape=a + x, rate=b + 2)) != F
    assert F.exhibit().tex.startswith(r"\lambda \mid x \sim \mathrm{Gamma}")


@pytest.mark.parametrize("model", [Poisson, Poisson(lam), count])
def test_families_stand_for_morphisms(model):
    assert convs(model, Gamma(shape=2, rate=1))(3).distribution == Gamma(shape=5, rate=2)


def test_a_sample_of_any_size():
    F = convs(Parametric(lam, sample := Sample("x", n), Poisson(lam)), prior)
    direct = posterior(lam, prior=prior.distribution, likelihood=Poisson(lam), data=sample)
    assert F.distribution == direct.distribution == Gamma(shape=a + sample.total, rate=b + n)
    assert F([3, 5, 4]).distribution == Gamma(shape=a + 12, rate=b + 3)
    assert F.posterior.evidence == direct.evidence


def test_updating_twice_is_updating_once():
    both = convs(Parametric.copy(lam) >> count @ count, prior)
    assert both(3, 5) == convs(count, convs(count, prior)(3))(5)
    assert both(3, 5).distribution == Gamma(shape=a + 8, rate=b + 2)


def test_a_composite_is_the_predictive_distribution():
    predictive = (ParametricState(lam, Gamma(shape=2, rate=3)) >> count).distribution
    assert isinstance(predictive, NegativeBinomial)
    assert predictive.pdf(4) == pytest.approx(stats.nbinom.pmf(4, 2, 3 / 4))


@pytest.mark.parametrize(
    ("s", "M"),
    [
        (prior, count),
        (prior, Parametric(lam, Sample("x", n), Poisson(lam))),
        (ParametricState(theta, Beta(a, b)), Parametric(theta, x, Binomial(n, theta))),
        (
            ParametricState(mu, Normal(mean=0, variance=a)),
            Parametric(mu, x, Normal(mean=mu, variance=b)),
        ),
    ],
)
def test_the_inversion_equation_and_condit(s, M):
    assert joint(s, M) >> Parametric.swap(M.dom, M.cod) == joint(s >> M, convs(M, s))
    assert marg(joint(s, M), 1) == s
    assert almost_surely_equal(condit(joint(s, M)), M, s)


def test_inverting_twice_gives_the_model_back():
    assert convs(convs(count, prior), prior >> count) == count
    assert prior >> count >> convs(count, prior) == prior


def test_a_posterior_averaged_over_other_data_is_not_the_prior():
    other = ParametricState(x, Poisson(2)) >> convs(count, prior)
    with pytest.raises(KernelbookError, match="cannot tell"):
        assert other == prior


def test_copying_is_not_repeating():
    assert not prior.is_deterministic
    assert Parametric(lam, v, 2 * lam).is_deterministic


def test_a_deterministic_link():
    exposed = Parametric(lam, v, 3 * lam) >> Parametric(v, x, Poisson(v))
    assert convs(exposed, prior)(2).distribution == Gamma(shape=a + 2, rate=b + 3)


def test_two_families_are_equal_if_their_densities_are():
    assert ParametricState(lam, Exponential(rate=b)) == ParametricState(lam, Gamma(shape=1, rate=b))


def test_a_constant_is_not_captured_by_a_wire_of_its_name():
    shifted = ParametricState(x, Normal(mean=y, variance=1)) >> Parametric(
        x, y, Normal(mean=x, variance=1)
    )
    assert shifted.distribution == Normal(mean=y, variance=2)


def test_two_parameters():
    family = NormalInverseGamma(0, weight=1, shape=2, scale=2)
    M = Parametric((mu, v), Sample("y", n), likelihood := Normal(mean=mu, variance=v))
    expected = posterior((mu, v), prior=family, likelihood=likelihood, data=[1, 2, 4])
    assert (
        convs(M, ParametricState((mu, v), family))([1, 2, 4]).distribution == expected.distribution
    )


def test_a_mixture_prior():
    mixture = Mixture(["1/2", "1/2"], [Gamma(shape=1, rate=1), Gamma(shape=9, rate=1)])
    expected = posterior(lam, prior=mixture, likelihood=Poisson(lam), data=[4])
    assert convs(count, mixture)(4).distribution.mean == expected.mean


def test_without_conjugacy_the_posterior_is_numerical():
    def moment(power):
        return integrate.quad(
            lambda m: m**power * stats.cauchy.pdf(m) * stats.norm.pdf(2, m), -20, 20
        )[0]

    F = convs(Normal(mean=mu, variance=1), Cauchy(location=0, scale=1))
    assert F(2).distribution.mean == pytest.approx(moment(1) / moment(0))


def test_a_network_of_families():
    network = Network([prior, count, Parametric(lam, y, Exponential(rate=lam))])
    assert network.query(lam, given={x: 3, y: 2}).distribution == Gamma(shape=a + 4, rate=b + 3)


def test_an_impossible_observation_is_refused():
    with pytest.raises(KernelbookError, match="-1"):
        convs(count, prior)(-1)
    with pytest.raises(ImpossibleObservation, match="lambda = -1"):
        condit(joint(prior, Parametric(lam, x, Normal(mean=lam, variance=1))))(-1)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: convs(Poisson(lam * v), Gamma(shape=a, rate=b)), "which symbol"),
        (lambda: Parametric(sp.Symbol("lambda"), x, Poisson(lam)), "two different symbols"),
        (lambda: convs(count, prior)([1, 2]), "Sample"),
        (lambda: convs(Parametric(lam, Sample("x", 3), Poisson(lam)), prior)([1]), "3 values"),
        (lambda: joint(prior, count).distribution, "not one draw"),
    ],
)
def test_mistakes_name_their_cause(mistake, message):
    with pytest.raises(KernelbookError, match=message):
        mistake()
