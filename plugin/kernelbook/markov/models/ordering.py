"""The order in which a contraction sums out its variables."""

import math
from collections.abc import Collection, Iterable, Mapping
from heapq import heapify, heappop, heappush

# Entries for each variable, above which a better order repays the search for it.
_WORTH_SEARCHING = 2_000


def elimination_order(
    scopes: Iterable[Collection[int]], sizes: Mapping[int, int], kept: Collection[int]
) -> list[int]:
    """A greedy order for the variables that are not `kept`. A scope is one table's variables."""
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        for variable in scope:
            if variable in neighbours:
                neighbours[variable].update(scope)
            else:
                neighbours[variable] = set(scope)
    bits = {variable: math.log2(sizes[variable]) for variable in neighbours}
    cost, order = _greedy({v: set(near) for v, near in neighbours.items()}, bits, kept, fill=False)
    if cost > _WORTH_SEARCHING * len(order):
        return min((cost, order), _greedy(neighbours, bits, kept, fill=True))[1]
    return order


def _greedy(
    neighbours: dict[int, set[int]], bits: dict[int, float], kept: Collection[int], *, fill: bool
) -> tuple[float, list[int]]:
    """Take the variable with the smallest table, or with `fill` the one that adds fewest edges.

    Each variable counts among its own neighbours. Returns the entries touched, and the order.
    """
    size_of = bits.__getitem__
    weight = {v: sum(map(size_of, near)) for v, near in neighbours.items()}

    def with_fill(variable: int) -> float:
        if weight[variable] > 64:  # out of reach for now, and slow to count
            return 1e9 + weight[variable]
        near = neighbours[variable]
        return 64 * sum([len(near - neighbours[other]) for other in near]) + weight[variable]

    score = with_fill if fill else weight.__getitem__
    scores = {variable: score(variable) for variable in neighbours if variable not in kept}
    heap = [(value, variable) for variable, value in scores.items()]
    heapify(heap)
    cost, order = 0.0, []
    while scores:
        value, variable = heappop(heap)
        if scores.get(variable) != value:
            continue
        del scores[variable]
        order.append(variable)
        cost += 2 ** min(weight[variable], 500)
        near = neighbours.pop(variable)
        near.remove(variable)
        for other in near:
            theirs = neighbours[other]
            theirs.remove(variable)
            weight[other] -= bits[variable]
            if added := near - theirs:
                theirs |= added
                weight[other] += sum(map(size_of, added))
        for other in near:
            if other in scores:
                scores[other] = value = score(other)
                heappush(heap, (value, other))
    return cost, order
