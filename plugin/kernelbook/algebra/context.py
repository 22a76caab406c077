"""What is assumed, and what is claimed."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from kernelbook.algebra.tree import Node

GENERIC = "#"  # starts the name of an index or argument that stands for all


class Fact(NamedTuple):
    """A condition. It holds for every value of the generic symbols in its `patterns`."""

    condition: Node
    tex: str = ""

    @property
    def patterns(self) -> list[Node]:
        """The members and calls, such as `x_i`, through which the fact speaks of all."""
        return [
            node
            for node in dict.fromkeys(self.condition.walk())
            if node.op in ("item", "call") and any(map(is_generic, node.args))
        ]


def is_generic(node: Node) -> bool:
    return node.op == "sym" and node.data.startswith(GENERIC)


@dataclass
class Context:
    """Every name stands for real numbers, and for whole ones if it is among the `integers`."""

    facts: list[Fact] = field(default_factory=list)
    integers: set[str] = field(default_factory=set)
    order: list[str] = field(default_factory=list)  # names, as they were declared

    def is_integer(self, name: str) -> bool:
        return name in self.integers or name.startswith(GENERIC)

    def about(self, names: frozenset[str]) -> "Context":
        """Only the facts that bear on these names, directly or through other facts."""
        reached = set(names)
        while True:
            facts = [fact for fact in self.facts if fact.condition.free & reached]
            found = {n for fact in facts for n in fact.condition.free if not n.startswith(GENERIC)}
            if found <= reached:
                return replace(self, facts=facts)
            reached |= found

    def given(self, *conditions: Node) -> "Context":
        return replace(self, facts=[*self.facts, *map(Fact, conditions)])


class Relation(NamedTuple):
    """One thing to settle. `sign` is `=`, `!=`, `<`, `<=`, `>`, `>=`, `propto` or `approx`."""

    left: Node
    sign: str
    right: Node
    wrt: frozenset[str] = frozenset()
    tolerance: Node | None = None  # for `approx`

    @property
    def free(self) -> frozenset[str]:
        return self.left.free | self.right.free


class Step(NamedTuple):
    """A relation to settle under a context, as the author wrote it."""

    relation: Relation
    context: Context
    number: int = 1
    text: str = ""
    offset: int = 0
    purpose: str = ""  # for the parts of `\sim`: what fails if the relation does
    family: str = ""  # and the family, in TeX
