"""Positions along one axis: as close as can be to some wishes, under least distances."""

from graphlib import TopologicalSorter

Sum = dict[int, float]  # a coefficient for each variable

_STIFFNESS = (10.0, 1e3, 1e5)
_ROUNDS = 12


class Spacing:
    """A quadratic programme. Each distance that is too small becomes a stiff spring."""

    def __init__(self) -> None:
        self._count = 0
        self._wishes: list[tuple[Sum, float, float]] = []
        self._distances: dict[tuple[int, int], float] = {}

    def variable(self) -> int:
        self._count += 1
        return self._count - 1

    def apart(self, left: int, right: int, distance: float) -> None:
        self._distances[left, right] = max(distance, self._distances.get((left, right), distance))

    def align(self, these: list[int], those: list[int], weight: float) -> None:
        """Wish that two groups have the same mean."""
        difference: Sum = {}
        for group, sign in ((these, 1), (those, -1)):
            for variable in group:
                difference[variable] = difference.get(variable, 0) + sign / len(group)
        self._wishes.append((difference, 0, weight))

    def solve(self) -> list[float]:
        tight = set(self._distances)
        for stiffness in _STIFFNESS:
            for _ in range(_ROUNDS):
                springs: list[tuple[Sum, float, float]] = [
                    ({right: 1, left: -1}, distance, stiffness)
                    for (left, right), distance in self._distances.items()
                    if (left, right) in tight
                ]
                x = _least_squares(self._count, self._wishes + springs)
                before = tight
                tight = {(a, b) for (a, b), least in self._distances.items() if x[b] - x[a] < least}
                if tight == before:
                    break
        return self._feasible(x)

    def _feasible(self, x: list[float]) -> list[float]:
        """Springs give a little, so push each variable clear of those on its left."""
        lefts: dict[int, list[int]] = {}
        for left, right in self._distances:
            lefts.setdefault(right, []).append(left)
        for right in TopologicalSorter(lefts).static_order():
            for left in lefts.get(right, ()):
                x[right] = max(x[right], x[left] + self._distances[left, right])
        return x


def _least_squares(count: int, wishes: list[tuple[Sum, float, float]]) -> list[float]:
    """Gaussian elimination, cheapest variables first, since a diagram's system is sparse."""
    matrix: list[Sum] = [{variable: 1e-6} for variable in range(count)]
    side = [0.0] * count
    for terms, target, weight in wishes:
        for one, factor in terms.items():
            side[one] += weight * factor * target
            row = matrix[one]
            for other, coefficient in terms.items():
                row[other] = row.get(other, 0) + weight * factor * coefficient
    eliminated: list[tuple[int, float]] = []
    remaining, degree = list(range(count)), 3
    while remaining:
        postponed = []
        for variable in remaining:
            if len(row := matrix[variable]) > degree:
                postponed.append(variable)
                continue
            pivot = row.pop(variable)
            eliminated.append((variable, pivot))
            for one in row:
                target_row = matrix[one]
                factor = target_row.pop(variable) / pivot
                side[one] -= factor * side[variable]
                for other, coefficient in row.items():
                    target_row[other] = target_row.get(other, 0) - factor * coefficient
        remaining, degree = postponed, degree + 1 + degree // 4
    x = [0.0] * count
    for variable, pivot in reversed(eliminated):
        known = sum(coefficient * x[other] for other, coefficient in matrix[variable].items())
        x[variable] = (side[variable] - known) / pivot
    return x
