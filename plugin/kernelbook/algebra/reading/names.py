"""What each name means on a page: symbols, families, abbreviations and functions."""

import re
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from kernelbook.algebra.context import Context, Fact
from kernelbook.algebra.reading.vocabulary import ACCENTS, FONTS
from kernelbook.algebra.tree import Node

INDEX_LETTERS = frozenset("ijkl")


class Family(NamedTuple):
    name: str  # as first declared: `x_i`
    base: str
    letters: tuple[str, ...]


class Listed(NamedTuple):
    """The ends of an `x_1, …, x_n > 0`, and that fact for just those members."""

    low: Node
    high: Node
    guarded: Fact


class Slot(NamedTuple):
    """A function's parameter, or with no `parameter` a label that must be repeated exactly."""

    spelling: str
    parameter: Node | None
    prefix: str = ""  # the `X=` of `P(X = k)`


class Definition(NamedTuple):
    """An abbreviation or a function. `body` is None for an unknown function."""

    head: str
    body: Node | None
    sources: tuple[str, ...] = ()  # its TeX, after that of the definitions that it uses
    slots: tuple[Slot, ...] = ()
    separators: str = ""
    square: Node | None = None  # when it is the name's square that was defined


@dataclass
class Names:
    context: Context = field(default_factory=Context)
    symbols: set[str] = field(default_factory=set)
    arguments: set[str] = field(default_factory=set)  # met only inside an unknown function
    families: list[Family] = field(default_factory=list)
    ranges: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    lists: set[tuple[Node, Node]] = field(default_factory=set)  # the ends of each `x_1, …, x_n`
    listed: dict[Fact, Listed] = field(default_factory=dict)
    abbreviations: dict[str, Definition] = field(default_factory=dict)
    sequences: dict[tuple[str, int], Definition] = field(default_factory=dict)
    functions: dict[str, tuple[Definition, ...]] = field(default_factory=dict)

    def copy(self) -> "Names":
        twin = Names(**{name: copy(value) for name, value in vars(self).items()})
        twin.context = Context(**{name: copy(value) for name, value in vars(self.context).items()})
        return twin

    def declare(self, name: str) -> None:
        self.symbols.add(name)
        if name not in self.context.order:
            self.context.order.append(name)

    def has_value(self, name: str) -> bool:
        return name in self.symbols or name in self.abbreviations

    def families_of(self, base: str) -> list[Family]:
        return [family for family in self.families if family.base == base]

    def family(self, base: str, letters: tuple[str, ...]) -> Family | None:
        """The family that a subscript refers to: the one spelt so, or else the only likely one."""
        fitting = [f for f in self.families_of(base) if len(f.letters) == len(letters)]
        for choice in (
            [f for f in fitting if f.letters == letters],
            [f for f in fitting if INDEX_LETTERS.issuperset(f.letters)],
            fitting,
        ):
            if len(choice) == 1:
                return choice[0]
        return None


def stem(spelling: str) -> str:
    """The letter of a name, without accent, font, subscript or primes."""
    for part in re.findall(r"\\mathrm\{\w+\}|\\[a-zA-Z]+|[a-zA-Z]", spelling):
        if part not in ACCENTS and part not in FONTS:
            return str(part)
    return ""
