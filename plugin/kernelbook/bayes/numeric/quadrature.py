"""A joint distribution of one or two variables, by quadrature."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from kernelbook.bayes.distribution import Distribution
from kernelbook.bayes.errors import ImproperError
from kernelbook.bayes.evaluate import evaluate
from kernelbook.bayes.kernels import Kernel
from kernelbook.bayes.law import Law
from kernelbook.bayes.numeric import plane
from kernelbook.bayes.numeric.lattice import Lattice
from kernelbook.bayes.numeric.line import Line
from kernelbook.bayes.numeric.mcmc import climb
from kernelbook.bayes.numeric.scales import unconstrain
from kernelbook.bayes.numeric.target import Target
from kernelbook.bayes.special import Expr
from kernelbook.bayes.terms import ONE, added
from kernelbook.bayes.values import Floats, to_float

_SLICE = np.linspace(0, 1, 161)


class Quadrature(Law):
    method = "quadrature"

    def __init__(self, kernel: Kernel, target: Target) -> None:
        self._kernel, self._target = kernel, target
        x, span = target.variables[0], target.spans[0]
        self._first: Line | Lattice
        if len(target.variables) == 2:
            self._first = plane.marginal(target, 0)
        elif target.region.integers:
            self._first = Lattice(target, span, x.name)
        else:
            self._first = Line(target, span, target.hints[x], x.name)
        self._marginals: dict[Expr, Distribution] = {x: self._first}
        if len(target.variables) == 2:
            # A divergence may show in only one order of integration; so may an error.
            self._marginals[target.variables[1]] = second = plane.marginal(target, 1)
            plane.require_agreement(self._first, second)

    @cached_property
    def log_integral(self) -> Expr:
        return self._target.offset + self._first.log_integral

    def marginal(self, x: Expr) -> Distribution:
        if x.is_Matrix:
            return super().marginal(x)
        if x not in self._marginals:
            spans = self._kernel.region.spans
            region = replace(self._kernel.region, spans={x: spans[x]} | spans)
            kernel = replace(self._kernel, region=region)
            self._marginals[x] = Quadrature(kernel, Target(kernel)).marginal(x)
        return self._marginals[x]

    def mode(self) -> dict[Expr, Any]:
        target = self._target
        if len(target.variables) == 1:
            return {x: float(v) for x, v in target.values([self._first.mode]).items()}
        values, _ = self.nodes()
        point = [values[x] for x in target.variables]
        best = np.nanargmax(target(*point))
        start, scale = [], []
        for x, at, span in zip(target.variables, point, target.spans, strict=True):
            start.append(unconstrain(at[best], *span))
            scale.append(np.ptp(unconstrain(self.marginal(x).quantile([0.25, 0.75]), *span)))
        return climb(target, np.array(start), np.array(scale))

    def nodes(self) -> tuple[dict[Expr, Floats], Floats]:
        x, weights = self._first.nodes()
        x, weights = x[weights > 1e-16], weights[weights > 1e-16]
        if len(self._target.variables) == 1:
            return self._target.values([x]), weights
        y, shares = self._conditionals(x)
        kept = (weights := weights[:, None] * shares) > 1e-14
        return self._target.values([np.broadcast_to(x[:, None], y.shape)[kept], y[kept]]), weights[
            kept
        ]

    def _conditionals(self, x: Floats) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            y, logs = plane.Slices(self._target, 0, x).nodes(_SLICE)
            shares = np.exp(logs - logs.max(axis=1, keepdims=True))
            return y, np.nan_to_num(shares / shares.sum(axis=1, keepdims=True))

    def draw(self, rng: np.random.Generator, size: int) -> dict[Expr, Floats]:
        x = self._first.draw(rng, size)
        if len(self._target.variables) == 1:
            return self._target.values([x])
        y = np.empty(size)
        for start in range(0, size, 2000):
            chunk = slice(start, start + 2000)
            with np.errstate(all="ignore"):
                y[chunk] = plane.Slices(self._target, 0, x[chunk]).draw(rng)
        return self._target.values([x, y])

    def average(self, expr: Expr) -> float:
        """g is the difference of two smooth positive functions, and either may diverge."""
        values, weights = self.nodes()
        sampled = np.broadcast_to(evaluate(expr, values), weights.shape)
        if not np.isfinite(sampled).all() or not sampled.any():
            return float(sampled.sum())
        size = float(np.abs(sampled[np.argsort(-weights)[:200]]).mean()) or 1.0
        sides = []
        for sign in (1, -1):
            tilt = {sp.asinh(expr / sp.Rational(size)): sign * ONE}
            kernel = replace(self._kernel, terms=added([self._kernel.terms, tilt]))
            try:
                tilted = Quadrature(kernel, Target(kernel))
                sides.append(math.exp(to_float(tilted.log_integral - self.log_integral)))
            except ImproperError:
                sides.append(math.inf)
        return size * (sides[0] - sides[1]) / 2
