"""The distribution of one more observation.

Its density is the evidence of a symbolic observation, so it too is a kernel to recognise.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

from kernelbook.algebra import tex
from kernelbook.bayes.closed import Closed, Mixed, normalise
from kernelbook.bayes.combined import Mixture, Shifted
from kernelbook.bayes.distribution import Distribution
from kernelbook.bayes.equations import simplified
from kernelbook.bayes.errors import DataError, ModelError
from kernelbook.bayes.evaluate import evaluate
from kernelbook.bayes.family import Family, X, blank, flat
from kernelbook.bayes.kernels import Kernel
from kernelbook.bayes.law import Law
from kernelbook.bayes.likelihood import Likelihood, Sampling
from kernelbook.bayes.numeric import integrate_kernel
from kernelbook.bayes.numeric.lattice import Lattice
from kernelbook.bayes.numeric.line import Line, Numerical
from kernelbook.bayes.observations import covariate_symbols
from kernelbook.bayes.recognition import match
from kernelbook.bayes.region import Region, Span, barrier
from kernelbook.bayes.special import Expr, LogGamma, exp_of, substitute
from kernelbook.bayes.terms import joined
from kernelbook.bayes.values import (
    Floats,
    exact,
    exact_array,
    has_float,
    rounded,
    to_float,
)

_CELLS = 500_000  # points × nodes evaluated at once


def predictive(
    law: Law, kernel: Kernel, blocks: list[Expr], sampling: Sampling, covariates: Mapping[Expr, Any]
) -> Distribution:
    model = _with_covariates(sampling.distribution, covariates)
    if isinstance(model, Mixture):
        if any(weight.free_symbols for weight in model.exact_weights):
            raise ModelError("a mixture with unknown weights has no predictive here; use `sample`")
        parts = [predictive(law, kernel, blocks, Sampling(c), {}) for c in model.components]
        return Mixture(model.weights, parts)
    if (
        isinstance(law, Closed)
        and not model.periodic
        and (closed := _closed_form(law, blocks, model))
    ):
        return closed
    if not model.scalar:
        raise ModelError(f"the predictive of {model!r} has no closed form here; use `sample`")
    return Compound(model, law, kernel, blocks)


def mixed_predictive(
    law: Law, kernels: list[Kernel], blocks: list[Expr], sampling: Sampling, covariates: Any
) -> Distribution:
    if not isinstance(law, Mixed):
        return predictive(law, kernels[0], blocks, sampling, covariates)
    pairs = zip(law.laws, kernels, strict=True)
    return law.mixture([predictive(part, k, blocks, sampling, covariates) for part, k in pairs])


def _with_covariates(model: Any, covariates: Mapping[Expr, Any]) -> Any:
    symbols, values = covariate_symbols(covariates), []
    for key, value in covariates.items():
        read = exact_array if key.is_Matrix else exact
        values += flat(read(value, f"the covariate {key}"))
    if len(values) != len(symbols):
        raise DataError(f"the covariates take {len(symbols)} values, not {len(values)}")
    if not values:
        return model
    inexact = any(map(has_float, covariates.values()))
    given = {symbol: rounded(value, inexact) for symbol, value in zip(symbols, values, strict=True)}
    if isinstance(model, Mixture):
        return Mixture(model.weights, [member.subs(given) for member in model.components])  # type: ignore[attr-defined]
    return model.subs(given)


def _closed_form(law: Closed, blocks: list[Expr], model: Family) -> Distribution | None:
    known = law.distribution
    # Derived for a family's letters, the answer is tidy; with matrices, numbers are quicker.
    lettered = not isinstance(known, Shifted) and not any(
        value.is_Matrix and value.cols > 1 for value in known.values.values()
    )
    prior = known.template if lettered else known
    filling = known.filling if lettered else {}
    if lettered:
        letters = {
            symbol: sp.Dummy(positive=value.is_positive) for symbol, value in filling.items()
        }
        prior = known.unchecked({name: v.xreplace(letters) for name, v in prior.values.items()})
        filling = {letters[symbol]: value for symbol, value in filling.items()}
    x = sp.Dummy("x") if model.scalar else blank("x", model.template.variable.shape, 1)
    before = prior.kernel(law.match.variable)
    more = Likelihood(Sampling(model), before.region, [flat(x)], {})
    if not (found := match(before * more.kernel, blocks)):
        return None
    region = _widest(model.region(x), law.kernel.region)
    log_density = _using_total(found.log_integral + more.log_constant, region)
    inexact = known.inexact or model.inexact
    if named := match(Kernel.of(log_density, region, inexact), [x]):
        return _filled(named.distribution, filling, inexact)
    if not model.scalar:
        return None
    return Unnamed(Kernel.of(log_density.xreplace(filling), region, inexact))


def _filled(family: Family, filling: dict[Expr, Expr], inexact: bool) -> Family:
    if isinstance(family, Shifted):
        return Shifted(_filled(family.base, filling, inexact), family.by.xreplace(filling))
    values = {name: substitute(simplified(value), filling) for name, value in family.values.items()}
    return family.unchecked(values, inexact)


def _using_total(log_density: Expr, region: Region) -> Expr:
    """Counts that sum to n, with n for their sum."""
    for total in (condition for condition in region.conditions if isinstance(condition, sp.Eq)):
        whole = [g for g in log_density.atoms(LogGamma) if g.free_symbols >= set(region.spans)]
        gap = total.lhs - total.rhs
        log_density = log_density.xreplace({g: LogGamma(g.args[0] - gap) for g in whole})
    return log_density


def _widest(own: Region, parameters: Region) -> Region:
    """The observation's range over all values of the parameters."""

    def corners(end: Expr) -> list[Expr]:
        held = [x for x in parameters.spans if end.has(x)]
        points = product(*(parameters.spans[x] for x in held))
        return [end.xreplace(dict(zip(held, point, strict=True))) for point in points]

    spans = {x: (sp.Min(*corners(a)), sp.Max(*corners(b))) for x, (a, b) in own.spans.items()}
    return replace(own, spans=spans)


class Unnamed(Distribution):
    """A density in closed form that belongs to no family. Its summaries are numerical."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, (self._x,) = kernel, kernel.variables
        self.discrete = bool(kernel.region.integers)

    @property
    def support(self) -> Span:
        return self._kernel.region.spans[self._x]

    def density(self, x: Any) -> Expr:
        log_density = self._kernel.log_constant + joined(self._kernel.terms)
        value = exp_of(log_density.xreplace({self._x: exact(x, "x")}))
        return rounded(value, self._kernel.inexact or has_float(x))

    @cached_property
    def _numeric(self) -> Distribution:
        return integrate_kernel(self._kernel).marginal(self._x)

    def summarise(self, what: str) -> Any:
        return self._numeric.summarise(what)

    def log_pdf_at(self, x: Floats) -> Floats:
        return self._numeric.log_pdf_at(x)

    def cdf_at(self, x: Floats) -> Floats:
        return self._numeric.cdf_at(x)

    def tex(self) -> str:
        return rf"x \mapsto {tex(self.density(sp.Symbol('x')))}"

    def __repr__(self) -> str:
        return (
            f"<density {self.density(sp.Symbol('x'))} from {self.support[0]} to {self.support[1]}>"
        )


class Compound(Numerical):
    """A family averaged numerically over the distribution of its parameters."""

    def __init__(self, model: Family, law: Law, kernel: Kernel, blocks: list[Expr]) -> None:
        self._model, self._law, self._kernel, self._blocks = model, law, kernel, blocks
        self._sampling, self.discrete = Sampling(model), model.discrete
        if free := self._sampling.symbols - set(kernel.variables):
            given = ", ".join(f"{symbol}: …" for symbol in sorted(free, key=str))
            raise ModelError(
                f"this predictive is numerical and needs values: `predict({{{given}}})`"
            )
        self._moves = not model.periodic and any(end.free_symbols for end in model.support)
        span = (
            (-sp.pi, sp.pi) if model.periodic else _widest(model.region(X), kernel.region).spans[X]
        )
        self.low, self.high = map(to_float, span)
        self._nodes, self._weights = law.nodes()

    def _averaged(self, expr: Expr, x: Floats) -> Floats:
        pieces = np.array_split(x.ravel(), 1 + x.size * len(self._weights) // _CELLS)
        cells = (evaluate(expr, {**self._nodes, X: piece[:, None]}) for piece in pieces)
        means = [
            np.broadcast_to(np.nan_to_num(c), (len(p), len(self._weights))) @ self._weights
            for c, p in zip(cells, pieces, strict=True)
        ]
        return np.concatenate(means).reshape(x.shape)

    def log_pdf_at(self, x: Floats) -> Floats:
        if self._moves and not self.discrete:
            return np.reshape([self._log_evidence(point) for point in x.flat], x.shape)
        log_density = sp.Add(self._sampling.log_density, *map(barrier, self._sampling.possible))
        with np.errstate(divide="ignore"):
            return np.log(self._averaged(sp.exp(log_density, evaluate=False), x))

    def _log_evidence(self, x: float) -> float:
        """Where the support moves with the parameters, fixed nodes would miss its edge."""
        try:
            more = Likelihood(self._sampling, self._kernel.region, [x], {})
        except DataError:
            return -math.inf
        after = normalise(self._kernel * more.kernel, self._blocks)
        return to_float(after.log_integral + more.log_constant - self._law.log_integral)

    @cached_property
    def _numeric(self) -> Distribution:
        span = self.low, self.high
        return (Lattice if self.discrete else Line)(self.log_pdf_at, span)

    def cdf_at(self, x: Floats) -> Floats:
        if (formula := self._model.cdf_expression(X)) is None:
            return self._numeric.cdf_at(x)
        return self._averaged(formula, x)

    def summarise(self, what: str) -> Any:
        mean, variance = map(self._model.exact_summary, ("mean", "variance"))
        if what == "mode":
            return self.searched_mode()
        if mean is None or variance is None:
            return self._numeric.summarise(what)
        centre = self._law.average(mean)
        if what == "mean" or not math.isfinite(centre):
            return centre if what == "mean" else abs(centre)
        return self._law.average(variance + (mean - sp.Rational(centre)) ** 2)
