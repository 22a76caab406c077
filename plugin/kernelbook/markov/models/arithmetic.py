"""The kinds of number that a table can hold, behind one interface."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from kernelbook.markov.models.exact import Exact

Array = NDArray[Any]


def each(function: Callable[[Any], Any], array: Array, dtype: Any = object) -> Array:
    return np.fromiter(map(function, array.flat), dtype, array.size).reshape(array.shape)


class Arithmetic:
    """Floats. The other kinds override what differs."""

    rank = 1  # a composite computes in the highest-ranking arithmetic of its parts
    dtype: Any = float
    zero: Any = 0.0
    one: Any = 1.0
    max_entries = 2**27
    native = True  # whether NumPy's own sums and products are the right ones

    def full(self, shape: tuple[int, ...], value: Any) -> Array:
        return np.full(shape, value, self.dtype)

    def convert(self, array: Array, source: "Arithmetic") -> Array:
        return array.astype(float)

    def multiply(self, left: Array, right: Array) -> Array:
        return np.asarray(left * right)

    def matmul(self, left: Array, right: Array) -> Array:
        """The products of two stacks of matrices."""
        return np.asarray(left @ right)

    def total(self, array: Array, axes: tuple[int, ...]) -> Array:
        return np.asarray(array.sum(axes), self.dtype)

    def divide(self, rows: Array, masses: Array) -> Array:
        return np.asarray(rows / masses[:, None])

    def support(self, array: Array) -> Array:
        return np.asarray(array != self.zero, bool)

    def negative(self, array: Array) -> Array:
        return np.asarray(array < 0, bool)

    def equal(self, left: Array, right: Array) -> bool:
        return np.allclose(left, right, rtol=1e-9, atol=np.finfo(float).tiny)

    def tidy(self, array: Array) -> Array:
        return array

    def export(self, entry: Any) -> Any:
        """An entry as the user gets it."""
        return float(entry)

    def export_all(self, array: Array) -> Array:
        exported = each(self.export, array) if self.dtype is object else array.view()
        exported.flags.writeable = False
        return exported


class Rationals(Arithmetic):
    rank = 0
    dtype = object
    zero, one = fmpq(0), fmpq(1)
    max_entries = 2**24

    def matmul(self, left: Array, right: Array) -> Array:
        (stack, rows, inner), columns = left.shape, right.shape[2]
        if min(rows, inner, columns) < 4:
            return np.asarray(left @ right)
        entries = []
        for first, second in zip(left, right, strict=True):
            entries += (fmpq_mat(first.tolist()) * fmpq_mat(second.tolist())).entries()
        return np.fromiter(entries, object).reshape(stack, rows, columns)

    def total(self, array: Array, axes: tuple[int, ...]) -> Array:
        if array.ndim != 2 or axes != (1,) or array.size < 64:
            return super().total(array, axes)
        # FLINT puts each row over one denominator, which saves a gcd for each entry.
        ones = fmpq_mat(array.shape[1], 1, [1] * array.shape[1])
        return np.fromiter((fmpq_mat(array.tolist()) * ones).entries(), object)

    def divide(self, rows: Array, masses: Array) -> Array:
        return np.asarray(rows * (1 / masses)[:, None])  # FLINT multiplies faster than it divides

    def equal(self, left: Array, right: Array) -> bool:
        return bool((left == right).all())

    def export(self, entry: Any) -> Any:
        return Exact.in_lowest_terms(int(entry.p), int(entry.q))


class Expressions(Arithmetic):
    """SymPy expressions. One that is not identically zero counts as possible."""

    rank = 2
    dtype = object
    zero, one = 0, 1
    max_entries = 2**20

    def convert(self, array: Array, source: Arithmetic) -> Array:
        return each(lambda entry: self.export(source.export(entry)), array)

    def divide(self, rows: Array, masses: Array) -> Array:
        return self.tidy(super().divide(each(self.export, rows), masses))

    def support(self, array: Array) -> Array:
        return each(lambda entry: not entry.is_zero, self.tidy(array), bool)

    def negative(self, array: Array) -> Array:
        return each(lambda entry: self.export(entry).is_negative is True, array, bool)

    def equal(self, left: Array, right: Array) -> bool:
        return not self.support(left - right).any()

    def tidy(self, array: Array) -> Array:
        from kernelbook.markov.models.symbolic import shortest

        return each(shortest, array)

    def export(self, entry: Any) -> Any:
        from kernelbook.markov.models.symbolic import expression

        return expression(entry)


class Truths(Arithmetic):
    """Whether an entry is possible: sums are `or`, and products `and`."""

    rank = 3
    dtype = bool
    zero, one = False, True

    def convert(self, array: Array, source: Arithmetic) -> Array:
        return source.support(array)

    def matmul(self, left: Array, right: Array) -> Array:
        return np.asarray(left.astype(np.float32) @ right.astype(np.float32) > 0)

    def divide(self, rows: Array, masses: Array) -> Array:
        return rows.copy()

    def export(self, entry: Any) -> Any:
        return bool(entry)


class Logarithms(Arithmetic):
    """The logarithms of probabilities that floats would round to zero."""

    zero, one = -math.inf, 0.0
    native = False

    def convert(self, array: Array, source: Arithmetic) -> Array:
        if source is EXACT:
            return each(_log_of_rational, array, float)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(array))

    def multiply(self, left: Array, right: Array) -> Array:
        return np.asarray(left + right)

    def matmul(self, left: Array, right: Array) -> Array:
        tops = [
            np.nan_to_num(side.max(axis, keepdims=True), neginf=0)
            for side, axis in ((left, 2), (right, 1))
        ]
        scaled = np.exp(left - tops[0]) @ np.exp(right - tops[1])
        result = self.convert(scaled, FLOAT) + tops[0] + tops[1]
        # What underflowed even after scaling is summed term by term.
        lost = (scaled < 1e-280) & BOOLEAN.matmul(self.support(left), self.support(right))
        for stack, row in np.argwhere(lost.any(axis=2)):
            columns = lost[stack, row]
            terms = left[stack, row, :, None] + right[stack][:, columns]
            result[stack, row, columns] = self.total(terms, (0,))
        return np.asarray(result)

    def total(self, array: Array, axes: tuple[int, ...]) -> Array:
        return np.asarray(np.logaddexp.reduce(array, axes))

    def divide(self, rows: Array, masses: Array) -> Array:
        return np.asarray(rows - masses[:, None])


def _log_of_rational(entry: Any) -> float:
    if not entry:
        return -math.inf
    return math.log(int(entry.numerator)) - math.log(int(entry.denominator))


FLOAT, EXACT, SYMBOLIC = Arithmetic(), Rationals(), Expressions()
BOOLEAN, LOGARITHMIC = Truths(), Logarithms()


def common(*kinds: Arithmetic) -> Arithmetic:
    return max(kinds, key=lambda kind: kind.rank)


def converted(array: Array, source: Arithmetic, target: Arithmetic) -> Array:
    return array if source is target else target.convert(array, source)
