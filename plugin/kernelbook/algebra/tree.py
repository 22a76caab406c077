"""Expressions exactly as written: nothing is cancelled, so what is undefined stays undefined.

A binder's `data` is its variable and its first argument is its body. The other arguments are the
limits (`sum`, `prod`, `int`, `greatest`, `least`, `ends`), the point (`diff`), or the point and the
side, -1, 0 or 1 (`lim`). `cases` alternates conditions and values.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from flint import fmpq

from kernelbook.document import KernelbookError

BINDERS = frozenset({"sum", "prod", "int", "greatest", "least", "ends", "diff", "lim"})
NAMED = frozenset({"sym", "item", "call"})  # a symbol, a family's member, an unknown function
MAX_SIZE = 20_000
MAX_DEPTH = 100


class TooLarge(KernelbookError):
    pass


class Node:
    __slots__ = ("_hash", "args", "data", "depth", "free", "op", "size")

    def __init__(self, op: str, *args: "Node", data: Any = None) -> None:
        self.op, self.args, self.data = op, args, data
        free: frozenset[str] = frozenset((data,) if op in NAMED else ())
        size, depth = 1, 0
        for arg in args:
            free |= arg.free - {data} if size == 1 and op in BINDERS else arg.free
            size, depth = size + arg.size, max(depth, arg.depth)
        self.free: frozenset[str] = data.free if op == "form" else free
        self.size: int = size
        self.depth: int = depth + 1
        self._hash = hash((op, args, data.p if op == "num" else data))
        if size > MAX_SIZE or depth > MAX_DEPTH:
            raise TooLarge(
                f"with its definitions written out, the formula has more than {MAX_SIZE:,} parts "
                f"or {MAX_DEPTH} levels; split it into smaller claims"
            )

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Node)
            and self._hash == other._hash
            and (self.op, self.data, self.args) == (other.op, other.data, other.args)
        )

    def __repr__(self) -> str:
        parts = [str(self.data)] * (self.data is not None) + [repr(arg) for arg in self.args]
        return parts[0] if self.op in ("num", "sym") else f"{self.op}({', '.join(parts)})"

    def __add__(self, other: "Node | int") -> "Node":
        return Node("add", self, _lift(other))

    def __neg__(self) -> "Node":
        return num(-self.data) if self.op == "num" else Node("mul", num(-1), self)

    def __sub__(self, other: "Node | int") -> "Node":
        return self + -_lift(other)

    def __rsub__(self, other: int) -> "Node":
        return num(other) - self

    def __mul__(self, other: "Node | int") -> "Node":
        return Node("mul", self, _lift(other))

    def __truediv__(self, other: "Node | int") -> "Node":
        return self * _lift(other) ** -1

    def __pow__(self, other: "Node | int") -> "Node":
        return Node("pow", self, _lift(other))

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def has(self, *ops: str) -> bool:
        return any(node.op in ops for node in self.walk())

    def with_args(self, *args: "Node") -> "Node":
        return Node(self.op, *args, data=self.data)


def _lift(value: Node | int) -> Node:
    return value if isinstance(value, Node) else num(value)


def num(value: Any, denominator: int = 1) -> Node:
    return Node("num", data=fmpq(value) / denominator)


def sym(name: str) -> Node:
    return Node("sym", data=name)


def function(op: str) -> Callable[..., Node]:
    return lambda *args: Node(op, *args)


def joined(op: str, parts: list[Node]) -> Node:
    """A sum, product, conjunction or disjunction, without a needless level."""
    return parts[0] if len(parts) == 1 else Node(op, *parts)


ZERO, ONE, HALF = num(0), num(1), num(1, 2)
PI, INF, TRUE = Node("pi"), Node("inf"), Node("and")
exp, log, gamma, erf = map(function, ("exp", "log", "gamma", "erf"))


def infinite(node: Node) -> int:
    """1 for ∞, -1 for -∞, and otherwise 0."""
    return 1 if node == INF else -1 if node == -INF else 0


def compare(left: Node, relation: str, right: Node) -> Node:
    """A condition, in terms of `<`, `<=`, `=` and `!=` only."""
    if relation in (">", ">="):
        left, relation, right = right, relation.replace(">", "<"), left
    if relation in ("<", "<=") and (infinite(left) < 0 or infinite(right) > 0):
        return TRUE
    return Node(relation, left, right)


def indicator(condition: Node) -> Node:
    return Node("cases", condition, ONE, TRUE, ZERO)


def substitute(node: Node, changes: Mapping[Node, Node]) -> Node:
    """Replace symbols or other parts, all at once, renaming a binder that would capture."""
    if node in changes:
        return changes[node]
    changes = {old: new for old, new in changes.items() if old.free <= node.free}
    if not changes or not node.args:
        return node
    if node.op not in BINDERS:
        return node.with_args(*(substitute(arg, changes) for arg in node.args))
    body, *outer = node.args
    inside = {old: new for old, new in changes.items() if node.data not in old.free}
    variable = node.data
    if any(variable in new.free for new in inside.values()):
        while variable in body.free or any(variable in new.free for new in inside.values()):
            variable += "~"
        inside[sym(node.data)] = sym(variable)
    limits = (substitute(arg, changes) for arg in outer)
    return Node(node.op, substitute(body, inside), *limits, data=variable)


def applied(body: Node, changes: Mapping[Node, Node]) -> Node:
    """As `substitute`, but what is put in must have a value even where the body does not use it."""
    unused = [new * 0 for old, new in changes.items() if new.args and not old.free & body.free]
    return joined("add", [substitute(body, changes), *unused])


def body_at(binder: Node, value: Node) -> Node:
    return substitute(binder.args[0], {sym(binder.data): value})


def counts(limit: Node, integers: set[str]) -> bool:
    """Whether a limit's variable is whole: declared so, an index, a sum's end or a power of -1."""

    def wholes(node: Node) -> tuple[Node, ...]:
        alternates = node.op == "pow" and node.args[0] == -ONE
        if alternates or node.op in ("sum", "prod"):
            return node.args[1:]
        return node.args if node.op == "item" else ()

    parts = (part for node in limit.args[0].walk() for part in wholes(node))
    return limit.data in integers or any(limit.data in part.free for part in parts)


def outside_indices(node: Node) -> frozenset[str]:
    """The free symbols that occur other than in a subscript or an unknown function's argument."""
    if node.op in NAMED:
        return frozenset({node.data} if node.op == "sym" else ())
    return node.free & frozenset().union(*map(outside_indices, node.args))
