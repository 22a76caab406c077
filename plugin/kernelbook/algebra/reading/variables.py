"""The variable that an operator binds, and its range."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from kernelbook.algebra.context import GENERIC
from kernelbook.algebra.reading import references
from kernelbook.algebra.reading.tokens import Token, Unreadable
from kernelbook.algebra.tree import (
    INF,
    Node,
    sym,
)

if TYPE_CHECKING:
    from kernelbook.algebra.reading.expressions import Reader


class Variable(NamedTuple):
    """What follows a `d`: a name, or its square, as in `d\\sigma^2`."""

    name: str
    squared: bool = False
    member: Node | None = None  # when the name is that of a family's member


def variable_of(tokens: list[Token], at: Token) -> str:
    name = references.whole_name(tokens)
    if name is None:
        raise Unreadable("expected one variable here", tokens[0] if tokens else at)
    return name.spelling


def bounds(facts: list[Node], name: str, *, whole: bool) -> tuple[Node, Node]:
    """The last lower and upper bound that these comparisons put on a name."""
    low, high = -INF, INF
    for fact in facts:
        if fact.op in ("<", "<="):
            left, right = fact.args
            inward = whole and fact.op == "<"
            if right == sym(name):
                low = left + 1 if inward else left
            elif left == sym(name):
                high = right - 1 if inward else right
    return low, high


def flatten(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        for arg in token.args:
            yield from flatten(arg)


def check_variable(reader: "Reader", name: str, at: Token) -> None:
    base, _, script = name.partition("_")
    if name in reader.names.abbreviations or (
        script and name not in reader.names.symbols and reader.names.families_of(base)
    ):
        raise Unreadable(f"`{name}` is not a plain symbol; use one as the variable", at)


def check_untied(reader: "Reader", names: set[str], variables: frozenset[str], at: Token) -> None:
    """An assumed equation holds at one value of a variable, and does not follow it."""
    if tied := names & reader.names.context.dependents(variables):
        raise Unreadable(
            f"an assumed equation ties `{min(tied)}` to a variable that runs here; "
            "move the equation to a `define` block",
            at,
        )


def check_visible(reader: "Reader", body: Node, member: Node, at: Token) -> None:
    """An unknown function of a whole family depends on each member, without showing it."""
    names = reader.names
    whole = {member.data, *(f.base for f in names.families if f.name == member.data)}
    if any(node.op == "call" and node.free & whole - names.symbols for node in body.walk()):
        raise Unreadable("how this unknown function varies is not known; `define` it", at)
    check_untied(reader, set(body.free), frozenset(whole - names.symbols), at)


def check_unhidden(reader: "Reader", body: Node, name: str, at: Token) -> None:
    """A sum over `x_1`, or a limit in it, would miss the `x_1` inside a sum or an abbreviation."""
    base, _, script = name.partition("_")
    families = {f.name for f in reader.names.families_of(base) if name not in reader.names.symbols}
    for node in body.walk() if script else ():
        if node.op == "item" and node.data in families:
            spelt = ",".join(map(repr, node.args)).replace(GENERIC, "")
            if spelt == script.strip("{}") or not node.free - families <= body.free:
                raise Unreadable(
                    f"other members of the family may be `{name}` itself; use a plain symbol", at
                )


def member_of(reader: "Reader", tokens: list[Token]) -> Node | None:
    """The member of a family that a variable's name stands for, if it is no plain symbol."""
    name, names = references.whole_name(tokens), reader.names
    if not (name and name.script and names.families_of(name.base)) or names.has_value(
        name.spelling
    ):
        return None
    member = references.value(reader, name)
    return member if member.op == "item" else None
