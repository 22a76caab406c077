"""Quadrature in log space for one continuous variable.

A geometric scan brackets each peak, however far or narrow. Gauss–Legendre panels are halved until
each is resolved. Beyond the scan a tail is a power law, whose slope says whether it converges.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from numpy.polynomial import legendre

from kernelbook.bayes.distribution import Distribution
from kernelbook.bayes.errors import ConvergenceError, ImproperError, ModelError
from kernelbook.bayes.numeric.search import scan_points, zoom
from kernelbook.bayes.region import Span
from kernelbook.bayes.values import Floats

LogFunction = Callable[[Floats], Floats]

_NODES, _WEIGHTS = legendre.leggauss(16)
_TO_SERIES = np.linalg.inv(legendre.legvander(_NODES, len(_NODES) - 1)).T
_NEGLIGIBLE = 38  # in log units
_MAX_PEAKS = 64
# The tolerance for a panel, how far the scan is trusted, and the most panels.
_FINE, _ROUGH = (1e-9, 1e60, 4000), (1e-6, 1e7, 300)
_FLAT = 3e-4  # a tail whose mass falls more slowly than distance^-_FLAT diverges


class Numerical(Distribution):
    """A distribution that is known only through numbers."""

    low: float
    high: float

    @property
    def support(self) -> Span:
        return sp.S(self.low), sp.S(self.high)

    def tex(self) -> str:
        return r"\text{numerical}"

    def __repr__(self) -> str:
        return f"<numerical distribution from {self.low:g} to {self.high:g}>"


class Tail:
    """What lies beyond the outermost edge: `log_mass`, falling as a power of the distance."""

    def __init__(self, edges: Floats, logs: Floats, end: float, origin: float) -> None:
        """`edges` run towards the `end` of the range, and `logs` are the integrand there."""
        self.edge, self.anchor = edges[-1], end if math.isfinite(end) else origin
        self.log_mass, self.power, self.steady = -math.inf, 1.0, True
        if logs[-1] == -np.inf:
            return
        with np.errstate(all="ignore"):
            distances = np.log(np.abs(edges - self.anchor))
            masses, gone = logs + distances, np.abs(distances[-1] - distances)
            near, far = (np.flatnonzero(gone >= gap)[-1:] for gap in (2.5, 5))
            if not far.size:
                near = far = np.array([0])
            decay, earlier = ((masses[k[0]] - masses[-1]) / gone[k[0]] for k in (near, far))
        self.log_mass = masses[-1] - math.log(decay) if decay > _FLAT else math.inf
        self.power = decay if math.isfinite(end) else -decay
        self.steady = abs(decay - earlier) < 1e-3 * abs(decay)

    def share_beyond(self, x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.abs((x - self.anchor) / (self.edge - self.anchor)) ** self.power  # type: ignore[no-any-return]


class Line(Numerical):
    """The distribution whose density is proportional to `exp(log_kernel)`.

    A kernel that is itself a numerical integral is `rough`: it is trusted less far and less finely.
    """

    def __init__(
        self,
        log_kernel: LogFunction,
        span: tuple[float, float],
        hints: Sequence[float] = (),
        name: str = "x",
        rough: bool = False,
    ) -> None:
        self._log_kernel, (self.low, self.high), self._name = log_kernel, span, name
        self._tolerance, self._reach, self._most_panels = _ROUGH if rough else _FINE
        self._seen: dict[tuple[float, float], Floats] = {}
        self._edges, self._logs = self._survey(hints)
        self._wanted = np.zeros(len(self._edges) - 1, dtype=bool)
        self._panels, values, self._tails = self._integrate(np.zeros_like)
        self.log_integral = _log_total(self._panels, values, self._tails)
        for tail, end in zip(self._tails, span, strict=True):
            if tail.log_mass == math.inf:
                raise ImproperError(
                    f"the density of {name} is improper: its integral diverges towards {end:g}; "
                    "give more data or a proper prior",
                    value=end,
                )
        self._densities = np.exp(values - self.log_integral)

    def _survey(self, hints: Sequence[float]) -> tuple[Floats, Floats]:
        """Edges between which the kernel is monotonic, and its values there."""
        x = scan_points(self.low, self.high, hints)
        logs = self._log_kernel(x)
        # Nothing beyond a point that was lost to rounding can be trusted either.
        stretch = np.cumsum(np.isnan(logs))
        trusted = stretch == stretch[np.argmax(np.where(logs < np.inf, logs, -np.inf))]
        x, logs = x[trusted & (logs < np.inf)], logs[trusted & (logs < np.inf)]
        if len(x) < 3 or logs.max() == -np.inf:
            raise ModelError(
                f"the density of {self._name} is zero, or lost to rounding, wherever it was tried; "
                "check that the prior is proper and allows the data"
            )
        rises = (logs[1:-1] >= logs[:-2]) & (logs[1:-1] >= logs[2:]) & (logs[1:-1] > -np.inf)
        rises &= np.minimum(logs[:-2], logs[2:]) < logs[1:-1] - 1e-6
        places = 1 + np.flatnonzero(rises)
        places = places[np.argsort(-logs[places])[:_MAX_PEAKS]]
        if places.size:
            peaks, widths = zoom(
                lambda grid, _: self._log_kernel(grid), *x[[places - 1, places, places + 1]]
            )
            steps = widths[:, None] * 4.0 ** np.arange(40)
            steps[steps > (x[places + 1] - x[places - 1])[:, None]] = 0
            more = np.setdiff1d([peaks[:, None] + steps, peaks[:, None] - steps], x)
            more = more[(more > x[0]) & (more < x[-1])]
            x, first = np.unique(np.append(x, more), return_index=True)
            logs = np.append(logs, self._log_kernel(more))[first]
            x, logs = x[logs < np.inf], logs[logs < np.inf]
        heaviest = int(np.argmax(logs + np.log(np.gradient(x))))
        size, keep = x[heaviest], np.ones(len(x), dtype=bool)
        for end in filter(math.isfinite, (self.low, self.high)):
            keep &= np.abs(x - end) >= abs(size - end) / self._reach
        keep &= np.abs(x - size) <= (abs(size) + np.gradient(x)[heaviest] + 1e-3) * self._reach
        return x[keep], logs[keep]

    def _integrate(self, log_weight: LogFunction) -> tuple[Floats, Floats, tuple[Tail, Tail]]:
        """Panels, and at their nodes the logarithm of weight × kernel."""
        edges, logs = self._edges, self._logs + log_weight(self._edges)
        origin = next(filter(math.isfinite, (self.low, self.high)), 0.0)
        tails = (
            Tail(edges[::-1], logs[::-1], self.low, origin),
            Tail(edges, logs, self.high, origin),
        )
        widths = np.log(np.diff(edges))
        most, least = (widths + pick(logs[:-1], logs[1:]) for pick in (np.maximum, np.minimum))
        # A weight may vanish at an edge, so panels that mattered before are kept.
        self._wanted |= most > max(least.max(), most.max() - 10) - _NEGLIGIBLE
        panels = np.column_stack([edges[:-1], edges[1:]])[self._wanted]
        if any(tail.log_mass == math.inf for tail in tails):
            return panels[:0], np.empty((0, len(_NODES))), tails
        for _ in range(80):
            values = self._at_nodes(panels) + log_weight(_nodes(panels))
            total = _log_total(panels, values, tails)
            if total == -math.inf:
                return panels, values, tails
            scaled = np.exp(values - total) * np.diff(panels)
            errors = np.abs(scaled @ _TO_SERIES[:, -2:]).sum(axis=1)
            # Rounding in the kernel, and in the nodes themselves, is not worth chasing.
            noise = 4e-16 * np.abs(np.maximum(values, -1e300)).min(axis=1)
            noise += 4e-16 * np.abs(panels).max(axis=1) / np.diff(panels)[:, 0]
            split = errors > self._tolerance + 8 * noise * scaled.max(axis=1)
            if not split.any() or len(panels) > self._most_panels:
                break
            low, high = panels[split].T
            middle = (low + high) / 2
            panels = np.vstack([panels[~split], np.c_[low, middle], np.c_[middle, high]])
            panels = panels[np.argsort(panels[:, 0])]
        else:
            errors = np.array([1.0])
        doubtful = sum(math.exp(tail.log_mass - total) for tail in tails if not tail.steady)
        if errors.sum() > 2e-3 or doubtful > 1e-4:
            raise ConvergenceError(
                f"quadrature over {self._name} did not converge: the density may be improper, or "
                "too rough for floats; give a proper prior, or rescale the parameter"
            )
        return panels, values, tails

    def _at_nodes(self, panels: Floats) -> Floats:
        keys = [(low, high) for low, high in panels.tolist()]
        if new := [key for key in keys if key not in self._seen]:
            values = self._log_kernel(_nodes(np.array(new)))
            self._seen.update(zip(new, np.where(values < np.inf, values, -np.inf), strict=True))
        return np.array([self._seen[key] for key in keys])

    def _average(self, weight: Callable[[Floats], Floats]) -> float:
        """Of the positive part of a function."""
        with np.errstate(divide="ignore"):
            x, chances = self.nodes()
            if not (weight(np.append(x[chances > 0], self._edges[self._logs > -np.inf])) > 0).any():
                return 0.0
            parts = self._integrate(lambda x: np.log(np.maximum(weight(x), 0)))
        return math.exp(_log_total(*parts) - self.log_integral)

    @cached_property
    def _mean(self) -> float:
        x, weights = self.nodes()
        centre = self._edges[np.argmin(np.abs(self._edges - x[np.argmax(weights)]))]
        above, below = self._average(lambda x: x - centre), self._average(lambda x: centre - x)
        return float(centre) + above - below

    def summarise(self, what: str) -> float:
        if what == "mode":
            return self._mode()
        if what == "mean" or not math.isfinite(mean := self._mean):
            return self._mean if what == "mean" else abs(self._mean)
        return self._average(lambda x: (x - mean) ** 2)

    def _mode(self) -> float:
        x = np.append(self._edges, _nodes(self._panels))
        logs = np.append(self._logs, self._at_nodes(self._panels))
        order = np.argsort(x)
        x, logs = x[order], logs[order]
        if logs.max() - logs.min() < 1e-12:
            return math.nan
        for place, end in ((0, self.low), (-1, self.high)):
            if logs[place] >= logs.max() - 1e-13:
                return end
        best = int(np.argmax(logs))
        left, middle, right = x[best - 1 : best + 2, None]
        return float(
            zoom(lambda grid, _: self._log_kernel(grid), left, middle, right, drop=1e-13)[0][0]
        )

    def nodes(self) -> tuple[Floats, Floats]:
        """Points and their probabilities."""
        weights = (self._densities * _WEIGHTS * np.diff(self._panels) / 2).ravel()
        beyond = [math.exp(tail.log_mass - self.log_integral) for tail in self._tails]
        x = np.append(_nodes(self._panels), [tail.edge for tail in self._tails])
        return x, np.append(weights, beyond)

    def log_pdf_at(self, x: Floats) -> Floats:
        logs = self._log_kernel(x) - self.log_integral
        return np.where((x >= self.low) & (x <= self.high) & ~np.isnan(logs), logs, -np.inf)

    @cached_property
    def _integrals(self) -> tuple[Floats, Floats]:
        series = self._densities @ _TO_SERIES * np.diff(self._panels) / 2
        return legendre.legint(series.T, lbnd=-1), np.append(0, np.cumsum(2 * series[:, 0]))

    def cdf_at(self, x: Floats) -> Floats:
        series, before = self._integrals
        place = np.maximum(np.searchsorted(self._panels[:, 0], x, side="right") - 1, 0)
        low, high = self._panels[place].T
        within = 2 * (np.clip(x, low, high) - low) / (high - low) - 1
        first, last = self._tails
        left, right = (math.exp(tail.log_mass - self.log_integral) for tail in self._tails)
        with np.errstate(invalid="ignore"):
            return np.select(
                [x < first.edge, x > last.edge],
                [left * first.share_beyond(x), 1 - right * last.share_beyond(x)],
                left + before[place] + legendre.legval(within, series[:, place], tensor=False),
            )

    def draw(self, rng: np.random.Generator, size: int) -> Any:
        """By a fine table of the cdf; draws in the far tails are solved for."""
        x = (self._panels[:, :1] + np.diff(self._panels) * np.linspace(0, 1, 257)).ravel()
        table, levels = np.maximum.accumulate(self.cdf_at(x)), rng.random(size)
        draws = np.interp(levels, table, x)
        if (outside := (levels < table[0]) | (levels > table[-1])).any():
            draws[outside] = self.quantile(levels[outside])
        return draws


def _nodes(panels: Floats) -> Floats:
    return panels[:, :1] + np.diff(panels) * (_NODES + 1) / 2


def _log_total(panels: Floats, values: Floats, tails: tuple[Tail, Tail]) -> float:
    logs = np.append(values + np.log(np.diff(panels) * _WEIGHTS / 2), [t.log_mass for t in tails])
    top = logs.max()
    return float(top + np.log(np.exp(logs - top).sum()) if np.isfinite(top) else top)
