"""Finite sets and total relations: what can happen, with no probabilities."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from kernelbook.document import Text
from kernelbook.markov.models.arithmetic import BOOLEAN
from kernelbook.markov.models.contraction import check_size
from kernelbook.markov.models.errors import ModelError
from kernelbook.markov.models.rows import rows_in_order
from kernelbook.markov.models.spaces import Space
from kernelbook.markov.models.tabular import Tabular


class Relation(Tabular):
    """For each input, the outputs that are possible, of which there must be at least one.

    `rows` is a list, a dict by input, or a function of the input's labels. A row is a collection
    of outcomes, or a flag (`True` or `False`, 1 or 0) for each outcome.
    """

    _arithmetic = BOOLEAN

    def __init__(self, dom: Space, cod: Space, rows: Any, *, name: Any = None) -> None:
        super().__init__(dom, cod, name)
        check_size(dom.size * cod.size, BOOLEAN)
        rows = rows_in_order(dom, rows)
        if not isinstance(rows, Iterable) or len(rows := list(rows)) != dom.size:
            raise ModelError(f"a relation from {dom} needs {dom.size} rows, one for each input")
        table = np.zeros((dom.size, cod.size), bool)
        for number, row in enumerate(rows):
            place = f"the row for {dom.describe(number)}" if dom.factors else f"a subset of {cod}"
            table[number, _columns(cod, row, place)] = True
            if not table[number].any():
                raise ModelError(f"{place} allows nothing; make at least one outcome possible")
        self._values[BOOLEAN] = table

    @classmethod
    def support(cls, channel: Tabular, *, name: Any = None) -> Any:
        """The relation of the outputs to which a channel gives positive probability."""
        if not isinstance(channel, Tabular):
            raise ModelError(f"only a finite Channel has a support, not {type(channel).__name__}")
        made = cls._of_table(channel.dom, channel.cod, channel._table(BOOLEAN), BOOLEAN)
        made.name = name
        made._mark_arbitrary(channel._arbitrary_rows(), lambda row: (channel, row))
        return made


class Subset(Relation):
    """The possible outcomes of a space: a relation out of the unit. It reads like a set."""

    def __init__(self, space: Space, outcomes: Any, *, name: Any = None) -> None:
        super().__init__(self.product([]), space, [outcomes], name=name)

    def __contains__(self, outcome: Any) -> bool:
        return bool(self._entries()[self.cod.index(outcome)])

    __getitem__ = __contains__

    def __iter__(self) -> Iterator[Any]:
        return (at for at, possible in zip(self.cod, self._entries(), strict=True) if possible)

    def __len__(self) -> int:
        return int(self._entries().sum())


Relation.category, Relation._state_type = Relation, Subset


def _columns(cod: Space, row: Any, place: str) -> list[int]:
    if isinstance(row, str | Text) or not isinstance(row, Iterable):
        return [cod.index(row)]
    cells = list(row.tolist() if hasattr(row, "tolist") else row)
    is_set = isinstance(row, set | frozenset)
    if not is_set and len(cells) == cod.size and all(_is_flag(cell) for cell in cells):
        flagged = [column for column, possible in enumerate(cells) if possible]
        if len(flagged) < cod.size and {(type(c), c) for c in cells} == {(type(x), x) for x in cod}:
            raise ModelError(f"{place} could be labels or flags; give a set of the labels of {cod}")
        return flagged
    if bool in set(map(type, cells)) - set(map(type, cod)):
        raise ModelError(f"{place} needs a list of {cod.size} flags, one for each outcome")
    return [cod.index(outcome) for outcome in cells]


def _is_flag(cell: Any) -> bool:
    return isinstance(cell, int | float) and cell in (0, 1)
