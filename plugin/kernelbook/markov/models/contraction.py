"""Sums of products of tables, by variable elimination. No Kronecker product is formed."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from kernelbook.markov.models.arithmetic import Arithmetic, Array
from kernelbook.markov.models.errors import TooLarge
from kernelbook.markov.models.ordering import elimination_order

# A table, and the variable of each of its axes.
Factor = tuple[Sequence[int], Array]

# Up to here one call of `einsum` beats reshaping for matrix products.
_SMALL_TABLE, _FEW_TABLES = 2048, 16


def check_size(entries: int, arithmetic: Arithmetic) -> None:
    if entries > arithmetic.max_entries:
        count = f"{entries:,}" if entries < 10**15 else f"about 10^{math.log10(entries):.0f}"
        raise TooLarge(
            f"this needs a table of {count} entries, and the limit for its kind of number is "
            f"{arithmetic.max_entries:,}; take a marginal first, or ask a Network for fewer "
            "variables"
        )


def restricted(variables: Sequence[int], table: Array, fixed: Mapping[int, int]) -> Factor:
    """A factor with the `fixed` variables set, and one axis for each other variable."""
    if not fixed.keys().isdisjoint(variables):
        table = table[(*[fixed.get(variable, slice(None)) for variable in variables], ...)]
        variables = [variable for variable in variables if variable not in fixed]
    if len(set(variables)) < len(variables):
        variables, table = _diagonal(variables, table)
    return variables, table


def _diagonal(variables: Sequence[int], table: Array) -> Factor:
    axes = {variable: axis for axis, variable in enumerate(dict.fromkeys(variables))}
    return list(axes), np.einsum(table, [axes[v] for v in variables], list(axes.values()))


def contract(
    factors: Sequence[Factor],
    boundary: Sequence[int],
    sizes: Mapping[int, int],
    arithmetic: Arithmetic,
) -> Array:
    """The product of `factors`, summed over all but `boundary`, with an axis for each of those.

    A variable may occur in `boundary` twice (it is copied), or in no factor (it is discarded).
    """
    shape = tuple([sizes[variable] for variable in boundary])
    check_size(math.prod(shape), arithmetic)
    kept = dict.fromkeys(boundary)
    order, largest = elimination_order([scope for scope, _ in factors], sizes, kept)
    check_size(largest, arithmetic)
    # Each factor waits in the bucket of its first variable to go; the last bucket is the result's.
    turn = dict.fromkeys(kept, last := len(order))
    turn.update(zip(order, range(last), strict=True))
    turn_of = turn.__getitem__
    buckets: list[list[Factor]] = [[] for _ in range(last + 1)]
    for factor in factors:
        buckets[min(map(turn_of, factor[0]), default=last)].append(factor)
    for variable, bucket in zip(order, buckets, strict=False):
        factor = _eliminate(bucket, variable, sizes, arithmetic)
        bucket.clear()
        buckets[min(map(turn_of, factor[0]), default=last)].append(factor)
    scope, table = _product(buckets[last], arithmetic)
    if len(scope) == len(boundary):
        return table.transpose([scope.index(variable) for variable in boundary])
    result = arithmetic.full(shape, arithmetic.zero)
    absent = [variable for variable in kept if variable not in scope]
    diagonal, view = _diagonal(boundary, result)
    view.transpose([diagonal.index(variable) for variable in (*absent, *scope)])[...] = table
    return result


def _eliminate(
    bucket: list[Factor], variable: int, sizes: Mapping[int, int], arithmetic: Arithmetic
) -> Factor:
    if len(bucket) == 1:
        scope, table = bucket[0]
        rest = [other for other in scope if other != variable]
        return rest, arithmetic.total(table, (scope.index(variable),))
    if arithmetic.native and len(bucket) <= _FEW_TABLES:
        axes, entries = {variable: 0}, sizes[variable]
        operands: list[Array | list[int]] = []
        for scope, table in bucket:
            for other in scope:
                if other not in axes:
                    axes[other] = len(axes)
                    entries *= sizes[other]
            operands += table, [axes[other] for other in scope]
        if entries <= _SMALL_TABLE:
            summed = np.einsum(*operands, range(1, len(axes)))
            return list(axes)[1:], np.asarray(summed, arithmetic.dtype)
    bucket.sort(key=lambda factor: factor[1].size)
    return _pair(_product(bucket[:-1], arithmetic), bucket[-1], (variable,), arithmetic)


def _product(factors: Sequence[Factor], arithmetic: Arithmetic) -> Factor:
    if not factors:
        return (), arithmetic.full((), arithmetic.one)
    result, *others = sorted(factors, key=lambda factor: factor[1].size)
    for factor in others:
        result = _pair(result, factor, (), arithmetic)
    return result


def _pair(left: Factor, right: Factor, summed: Collection[int], arithmetic: Arithmetic) -> Factor:
    """The product of two factors as a stack of matrix products, summed over shared variables."""
    sizes = dict(zip(left[0], left[1].shape, strict=True))
    shared = [variable for variable in right[0] if variable in sizes and variable not in summed]
    rows = [variable for variable in left[0] if variable not in right[0]]
    columns = [variable for variable in right[0] if variable not in sizes]
    sizes.update(zip(right[0], right[1].shape, strict=True))
    scope = [*shared, *rows, *columns]
    shape = [sizes[variable] for variable in scope]
    check_size(math.prod(shape), arithmetic)

    def stacked(factor: Factor, first: Collection[int], second: Collection[int]) -> Array:
        axes = [factor[0].index(variable) for variable in (*shared, *first, *second)]
        lengths = [math.prod([sizes[v] for v in group]) for group in (first, second)]
        return factor[1].transpose(axes).reshape(-1, *lengths)

    operation = arithmetic.matmul if summed else arithmetic.multiply
    table = operation(stacked(left, rows, summed), stacked(right, summed, columns))
    return scope, table.reshape(shape)
