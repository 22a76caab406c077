"""The rows of a table, from the forms that an author may give them in."""

from collections.abc import Iterable, Mapping
from typing import Any

from kernelbook.markov.models.errors import ModelError
from kernelbook.markov.models.spaces import Space


def is_labelled(data: Any) -> bool:
    """Whether `data` pairs labels with values, as a dict or a pandas object does."""
    return hasattr(data, "items")


def by_position(space: Space, data: Any) -> dict[int, Any]:
    found: dict[int, Any] = {}
    for outcome, value in data.items():
        if (position := space.index(outcome)) in found:
            raise ModelError(f"{space.describe(position)} is given twice; give it once")
        found[position] = value
    return found


def rows_in_order(dom: Space, rows: Any) -> Any:
    """Rows given by a function or by their inputs' labels as a list; anything else as it is."""
    if callable(rows):
        return [rows(*dom.labels_at(row)) for row in range(dom.size)]
    if hasattr(rows, "iterrows"):
        rows = dict(rows.iterrows())
    if isinstance(rows, Mapping):
        found = by_position(dom, rows)
        if len(found) < dom.size:
            missing = next(row for row in range(dom.size) if row not in found)
            raise ModelError(
                f"there is no row for {dom.describe(missing)}; give one for each input"
            )
        return [found[row] for row in range(dom.size)]
    return list(rows) if isinstance(rows, Iterable) and not hasattr(rows, "__len__") else rows
