"""The order in which a contraction sums out its variables."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from heapq import heapify, heappop, heappush

# A table of up to this many bits costs little more than the call that makes it.
_CHEAP_BITS = 10
# No table of this many bits fits in memory, so the rest of the order no longer matters.
_HOPELESS_BITS = 64


def elimination_order(
    scopes: Iterable[Collection[int]], sizes: Mapping[int, int], kept: Collection[int]
) -> tuple[list[int], int]:
    """A greedy order for the variables not `kept`, and the entries of the largest table it makes.

    A scope is one table's variables. Those with small tables go first. Of the rest, the next is
    the one that links the fewest pairs of its neighbours anew (min-fill).
    """
    graph = _Graph(scopes, sizes, kept)
    graph.take(graph.weight.__getitem__, graph.remove, _CHEAP_BITS)
    if len(graph.waiting) > 1:
        graph.count_fill()
        graph.take(graph.fill_first, graph.remove_counting, math.inf)
    return [*graph.order, *graph.waiting], round(2 ** min(graph.widest, 1000))


class _Graph:
    """Which variables share a table. Each counts among its own neighbours."""

    def __init__(
        self, scopes: Iterable[Collection[int]], sizes: Mapping[int, int], kept: Collection[int]
    ) -> None:
        neighbours: dict[int, set[int]] = {}
        for scope in scopes:
            for variable in scope:
                if variable in neighbours:
                    neighbours[variable].update(scope)
                else:
                    neighbours[variable] = set(scope)
        self.neighbours = neighbours
        self.waiting = neighbours.keys() - kept
        self.order: list[int] = []
        self.widest = 0.0
        self.bits = {variable: math.log2(sizes[variable]) for variable in neighbours}
        # For each variable, the bits of its table, and the pairs of its neighbours not yet linked.
        self.weight = {v: sum(map(self.bits.__getitem__, near)) for v, near in neighbours.items()}
        self.fill: dict[int, int] = {}

    def take(
        self, score: Callable[[int], float], remove: Callable[[int], set[int]], limit: float
    ) -> None:
        """Remove the variable of lowest score, for as long as that is within `limit`."""
        waiting = self.waiting
        heap = [(value, variable) for variable in waiting if (value := score(variable)) <= limit]
        heapify(heap)
        while heap and waiting:
            value, variable = heappop(heap)
            if variable in waiting and score(variable) == value:
                if (made := self.weight[variable] - self.bits[variable]) > self.widest:
                    self.widest = made
                    if made > _HOPELESS_BITS:
                        return
                waiting.remove(variable)
                self.order.append(variable)
                for other in remove(variable) & waiting:
                    if (value := score(other)) <= limit:
                        heappush(heap, (value, other))

    def remove(self, variable: int) -> set[int]:
        """Take a variable out and link its neighbours. Returns those whose score may change."""
        neighbours, bits, weight = self.neighbours, self.bits, self.weight
        near = neighbours.pop(variable)
        near.remove(variable)
        for other in near:
            theirs = neighbours[other]
            theirs.remove(variable)
            weight[other] -= bits[variable]
            if added := near - theirs:
                theirs |= added
                weight[other] += sum(map(bits.__getitem__, added))
        return near

    def count_fill(self) -> None:
        neighbours = self.neighbours
        for variable, near in neighbours.items():
            links = sum([len(near & neighbours[other]) for other in near])
            self.fill[variable] = (len(near) ** 2 - links) // 2

    def fill_first(self, variable: int) -> float:
        return _HOPELESS_BITS * self.fill[variable] + self.weight[variable]

    def remove_counting(self, variable: int) -> set[int]:
        """`remove`, keeping `fill` up to date."""
        neighbours, bits, weight, fill = self.neighbours, self.bits, self.weight, self.fill
        near = neighbours[variable]
        changed = set(near)
        for first in near if fill[variable] else ():
            for second in near - neighbours[first]:
                shared = neighbours[first] & neighbours[second]
                changed |= shared
                for other in shared:
                    fill[other] -= 1
                for one, another in ((first, second), (second, first)):
                    fill[one] += len(neighbours[one]) - 1 - len(shared)
                    weight[one] += bits[another]
                    neighbours[one].add(another)
        size = len(near)
        neighbours.pop(variable).remove(variable)
        for other in near:
            theirs = neighbours[other]
            fill[other] -= len(theirs) - size
            theirs.remove(variable)
            weight[other] -= bits[variable]
        return changed
