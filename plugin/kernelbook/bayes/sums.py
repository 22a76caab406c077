"""Sums of products of columns without rounding, so that a large offset costs no digits.

Each column is cut into four whole numbers of 18 bits, 72 bits below its largest value. Their
products, summed over a chunk, fit a float exactly, so a matrix product does the work.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from kernelbook.bayes.values import Floats

_BITS, _LIMBS, _CHUNK = 18, 4, 8192


def product_sums(columns: Sequence[Floats]) -> list[list[Fraction]]:
    """Σ columns[j] × columns[k], for each j and k."""
    exponents = np.array([np.frexp(max(c.max(), -c.min()))[1] for c in columns])
    size = len(columns)
    total = np.zeros((size * _LIMBS, size * _LIMBS), dtype=object)
    for start in range(0, len(columns[0]), _CHUNK):
        rest = np.ldexp([c[start : start + _CHUNK] for c in columns], -exponents[:, None])
        limbs = np.empty((_LIMBS, size, rest.shape[1]))
        for used in range(1, _LIMBS + 1):
            rest *= 2.0**_BITS
            rest -= np.rint(rest, out=limbs[used - 1])
            if used == 1 and not rest.any():  # as with counts
                break
        stacked = limbs[:used].reshape(used * size, -1)
        total[: used * size, : used * size] += (stacked @ stacked.T).astype(np.int64).astype(object)
    worth = np.array([1 << _BITS * place for place in reversed(range(_LIMBS))], dtype=object)
    whole = total.reshape(_LIMBS, size, _LIMBS, size).transpose(1, 3, 0, 2) @ worth @ worth
    units = [Fraction(2) ** (int(exponent) - _BITS * _LIMBS) for exponent in exponents]
    return [[whole[j, k] * units[j] * units[k] for k in range(size)] for j in range(size)]
