"""The objects of the models: rows of named wires."""

import math
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, product
from numbers import Integral
from typing import Any, Self

from kernelbook.document import Phrase, Text, suggest
from kernelbook.markov.models.errors import ModelError, UnknownOutcome
from kernelbook.markov.terms import Object

MAX_LABELS = 1_000_000

_TEXT_ESCAPES = str.maketrans(
    {**{sign: "\\" + sign for sign in "#$%&_{}"}, "\\": "⧵", "^": "ˆ", "~": "˜"}
)


def name_tex(name: object) -> str:
    """A name as TeX: one letter and `$…$` are mathematics, and anything else is text."""
    text = str(name)
    if formula := re.fullmatch(r"\$([^$]+)\$", text):
        return formula[1]
    if len(text) == 1 and text.isalpha():
        return text
    return rf"\text{{{text.translate(_TEXT_ESCAPES)}}}"


def spellings(label: Hashable) -> set[Hashable]:
    """A `Text` can be referred to in any of its languages."""
    return {label, *label.values()} if isinstance(label, Text) else {label}


class Wires:
    """One named wire with its labels, or a product `X @ Y` of such wires."""

    name: Any
    labels: tuple[Any, ...]
    _factors: tuple[Self, ...] | None = None

    def __init__(self, name: Any, labels: Iterable[Any]) -> None:
        if isinstance(labels, str | Text | set | frozenset) or not isinstance(labels, Iterable):
            raise ModelError(f"give the labels of {name} as a list, in the order of the tables")
        self.name = name
        self.labels = tuple(
            label.item() if hasattr(label, "dtype") else label
            for label in islice(labels, MAX_LABELS + 1)
        )
        if not 1 <= len(self.labels) <= MAX_LABELS:
            raise ModelError(f"{name} needs between 1 and {MAX_LABELS:,} labels")
        if not all(isinstance(label, Hashable) for label in (name, *self.labels)):
            raise ModelError(f"the name and labels of {name} must be strings, numbers or Text")
        self._positions: dict[Hashable, int] = {}
        for position, label in enumerate(self.labels):
            for spelling in spellings(label):
                if self._positions.setdefault(spelling, position) != position:
                    raise ModelError(f"{name} has the label {spelling!r} twice; make them differ")

    @classmethod
    def product(cls, spaces: Iterable[Self]) -> Self:
        """The product of any number of spaces. That of none is the unit, I."""
        factors = tuple(chain.from_iterable(space.factors for space in spaces))
        if len(factors) == 1:
            return factors[0]
        made = object.__new__(cls)
        made._factors = factors
        made.name = None
        return made

    @property
    def factors(self) -> tuple[Self, ...]:
        return (self,) if self._factors is None else self._factors

    def __matmul__(self, other: Self) -> Self:
        if isinstance(other, Wires) and type(other) is not type(self):
            raise ModelError(f"{self!r} and {other!r} belong to different models; use one kind")
        return self.product((self, other)) if isinstance(other, Wires) else NotImplemented

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, type(self)):
            return False
        if self._factors is None and other._factors is None:
            return bool(self.name == other.name) and self.labels == other.labels
        return self._factors == other._factors

    def __hash__(self) -> int:
        return hash(self.name if self._factors is None else self._factors)

    def __str__(self) -> str:
        return " ⊗ ".join(str(factor.name) for factor in self.factors) or "I"

    def __repr__(self) -> str:
        parts = (f"{type(f).__name__}({f.name!r}, {list(f.labels)!r})" for f in self.factors)
        return " @ ".join(parts) or "I"

    def _repr_latex_(self) -> str:
        return f"${self.object.tex}$"

    def _tex(self) -> str:
        return name_tex(self.name)

    def _position(self, label: Any) -> int:
        try:
            return self._positions[label]
        except (KeyError, TypeError):
            remedy = suggest(repr(label), map(repr, islice(self.labels, 30)))
            raise UnknownOutcome(f"{self} has no label {label!r}; {remedy}") from None

    @cached_property
    def object(self) -> Object:
        """The object of the free category with the same wires."""
        if self._factors is None:
            return Object(self._tex())
        return Object(*[factor.object.names[0] for factor in self._factors])


class Space(Wires):
    """A finite set of outcomes: `Space("X", ["positive", "negative"])`.

    An outcome of a product is a tuple, and its last factor varies fastest.
    """

    def __init__(self, name: Any, labels: Iterable[Any] | int) -> None:
        super().__init__(name, range(labels) if isinstance(labels, int | Integral) else labels)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple([len(factor.labels) for factor in self.factors])

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Any]:
        if self._factors is None:
            return iter(self.labels)
        return product(*(factor.labels for factor in self._factors))

    def index(self, outcome: Any) -> int:
        """The row or column of an outcome."""
        flat = 0
        for size, position in zip(self.shape, self.positions(outcome), strict=True):
            flat = flat * size + position
        return flat

    def positions(self, outcome: Any) -> list[int]:
        """The position of an outcome in each factor."""
        if self._factors is None:
            return [self._position(outcome)]
        if not isinstance(outcome, tuple | list) or len(outcome) != len(self._factors):
            raise UnknownOutcome(
                f"an outcome of {self} has {len(self._factors)} labels, one for each factor; "
                f"{outcome!r} does not"
            )
        return [f._position(label) for f, label in zip(self._factors, outcome, strict=True)]

    def unravel(self, index: int) -> list[int]:
        """The position in each factor of a row or column."""
        positions = []
        for size in reversed(self.shape):
            index, position = divmod(index, size)
            positions.append(position)
        return positions[::-1]

    def labels_at(self, index: int) -> list[Any]:
        return [f.labels[at] for f, at in zip(self.factors, self.unravel(index), strict=True)]

    def describe(self, index: int) -> str:
        """An outcome as an error message names it."""
        pairs = zip(self.factors, self.labels_at(index), strict=True)
        return ", ".join(f"{factor} = {label}" for factor, label in pairs)


def listed(parts: Sequence[Any]) -> Any:
    """Labels with commas between them."""
    if len(parts) <= 1:
        return parts[0] if parts else ""
    half = len(parts) // 2
    return Phrase("models.list", (listed(parts[:half]), listed(parts[half:])))
