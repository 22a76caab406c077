"""Sums, products, extremes and limits, and how far they reach."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from kernelbook.algebra.reading import conditions, integrals
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.cursor import Cursor
from kernelbook.algebra.reading.names import INDEX_LETTERS
from kernelbook.algebra.reading.statements import split
from kernelbook.algebra.reading.tokens import Token, Unreadable, spelling
from kernelbook.algebra.reading.variables import (
    bounds,
    check_unhidden,
    flatten,
    variable_of,
)
from kernelbook.algebra.tree import (
    INF,
    TRUE,
    Node,
    infinite,
    joined,
    num,
    sym,
)

if TYPE_CHECKING:
    from kernelbook.algebra.reading.expressions import Reader


_INDEXED = {r"\sum": "sum", r"\prod": "prod", r"\max": "greatest", r"\min": "least"}
_STOPS = words.OPERATORS - {r"\max", r"\min"}
_ARROWS = {r"\to": 0, r"\downarrow": 1, r"\searrow": 1, r"\uparrow": -1, r"\nearrow": -1}
_SIDES = {"^+": 1, "+": 1, "^-": -1, "-": -1, "_+": 1}


def operator(reader: "Reader", token: Token, cursor: Cursor) -> Node:
    below, above = cursor.scripts()
    if (
        token.text in (r"\sum", r"\prod")
        and below
        and (found := _restricted(reader, token, below, above, cursor))
    ):
        return found
    if token.text in _INDEXED:
        index, low, high = _index_range(reader, token, below, above, cursor)
        op = _INDEXED[token.text]
        return _reaching(
            reader, cursor, [index], lambda body: Node(op, body, low, high, data=index)
        )
    if token.text == r"\int":
        return integrals.integral(reader, token, below, above, cursor)
    if token.text == r"\lim" and below and not above:
        return _limit(reader, below, cursor)
    raise Unreadable(rf"`{token.text}` is not understood in this form; write it in full", token)


def _restricted(
    reader: "Reader", token: Token, below: Token, above: Token | None, cursor: Cursor
) -> Node | None:
    """`\\sum_{j \\neq k}`, and the pairs of `\\sum_{i < j}` or `\\sum_{1 \\le i < j \\le n}`."""
    runs, signs = split(below.args[0], words.RELATIONS)
    shape, op, names = " ".join(sign.text for sign in signs), _INDEXED[token.text], reader.names
    texts = [spelling(run) for run in runs]
    ranges = [names.ranges[text] for text in texts if text in names.ranges]
    if above or not (shape == "<= < <=" or (shape in ("!=", "<") and ranges)):
        return None
    if shape == "<= < <=":
        ranges, runs = [(reader.read(runs[0], below), reader.read(runs[3], below))], runs[1:3]
    (low, high), first = ranges[0], variable_of(runs[0], below)
    if shape == "!=":
        other = reader.read(runs[1], below)
        if other.op == "sym" and other.data not in reader.bound and first in names.symbols:
            raise Unreadable("is this over one index or over pairs? Write the limits", below)
        if first in reader.bound or first in other.free:
            raise Unreadable("put the running index first, or write the limits", below)
        neutral = num(int(op == "prod"))
        return _reaching(
            reader,
            cursor,
            [first],
            lambda body: Node(
                op,
                Node("cases", Node("!=", sym(first), other), body, TRUE, neutral),
                low,
                high,
                data=first,
            ),
        )
    second = variable_of(runs[1], below)
    if shape == "<" and (
        second in reader.bound
        or first in reader.bound
        or len(set(ranges)) > 1
        or (second in names.symbols and second not in names.ranges)
    ):
        raise Unreadable("is this over one index or over pairs? Write the limits", below)
    return _reaching(
        reader,
        cursor,
        [first, second],
        lambda body: Node(
            op, Node(op, body, low, sym(second) - 1, data=first), low, high, data=second
        ),
    )


def _index_range(
    reader: "Reader", token: Token, below: Token | None, above: Token | None, cursor: Cursor
) -> tuple[str, Node, Node]:
    names = reader.names
    if below is None:
        used = {part.text for part in flatten(cursor.rest())} & set(names.ranges)
        letters = used & {letter for family in names.families for letter in family.letters}
        if len(letters) != 1 or above:
            raise Unreadable(rf"give the index, as in `{token.text}_{{i=1}}^{{n}}`", token)
        (index,) = letters
        return index, *names.ranges[index]
    runs, signs = split(below.args[0], words.RELATIONS)
    shape = " ".join(sign.text for sign in signs)
    if shape == "=" and above:
        return variable_of(runs[0], below), reader.read(runs[1], below), reader.argument(above)
    if shape == "" and (index := variable_of(runs[0], below)) and not above:
        if index not in names.ranges:
            raise Unreadable(
                rf"`{index}` has no range; give limits, or assume `{index} \in \{{1, \ldots, n\}}`",
                below,
            )
        return index, *names.ranges[index]
    if token.text in (r"\max", r"\min") and signs and signs[0].text in ("<", "<=", ">", ">="):
        index = variable_of(runs[len(runs) > 2], below)
        if index not in names.context.integers | (INDEX_LETTERS - names.symbols):
            raise Unreadable(
                rf"`{token.text}` runs over whole numbers only; for a real `{index}`, "
                "state an inequality",
                below,
            )
    if shape in (">=", ">") and not above:
        index, low = variable_of(runs[0], below), reader.read(runs[1], below)
        if index in names.ranges and not infinite(names.ranges[index][1]):
            raise Unreadable(f"up to ∞, or to the end of `{index}`? Write both limits", below)
        return index, low + 1 if shape == ">" else low, INF
    if shape in ("<= <=", "<= <", "< <=", "< <") and not above:
        low, high = reader.read(runs[0], below), reader.read(runs[2], below)
        low = low + 1 if signs[0].text == "<" else low
        return variable_of(runs[1], below), low, high - 1 if signs[1].text == "<" else high
    if shape == r"\in" and runs[1] and not above:
        index = variable_of(runs[0], below)
        parts = conditions.conjuncts(conditions.membership(reader, sym(index), runs[1]))
        if parts[0].op == "integer" and all(part.op in ("<", "<=") for part in parts[1:]):
            return index, *bounds(parts[1:], index, whole=True)
    raise Unreadable(rf"write the range as `{token.text}_{{i=1}}^{{n}}`", below)


def _reaching(
    reader: "Reader", cursor: Cursor, indices: list[str], around: Callable[[Node], Node]
) -> Node:
    """The operator takes the rest of its term, up to another one that does not use its index."""
    starts: list[Token] = []
    with reader.binding(*indices):
        negative = cursor.accept("-")
        factors = reader.factors(cursor, starts)
        uses = [place for place, factor in enumerate(factors) if factor.free & set(indices)]
        inside = max(uses, default=0) + 1
        if reader.reach != "narrow":
            later = range(inside, len(factors))
            stops = [place for place in later if starts[place].text in _STOPS]
            inside = stops[0] if stops and reader.reach == "usual" else len(factors)
        body = joined("mul", factors[:inside])
        body = -body if negative else body
        while reader.reach == "wide" and cursor.peek().text in ("+", "-"):
            body += reader.signed_term(cursor)
    for index in indices:
        check_unhidden(reader, body, index, starts[0])
    return joined("mul", [around(body), *factors[inside:]])


def _limit(reader: "Reader", below: Token, cursor: Cursor) -> Node:
    runs, arrows = split(below.args[0], _ARROWS)
    if len(arrows) != 1:
        raise Unreadable(r"write a limit as `\lim_{x \to 0}`", below)
    variable, target, side = variable_of(runs[0], below), runs[1], _ARROWS[arrows[0].text]
    if len(target) > 1 and spelling(target[-1:]) in _SIDES:
        target, side = target[:-1], _SIDES[spelling(target[-1:])]
    elif spelling(target) in ("+0", "-0"):
        side = _SIDES[target[0].text]
    point = reader.read(target, below)
    limits = point, num(-infinite(point) or side)
    return _reaching(
        reader, cursor, [variable], lambda body: Node("lim", body, *limits, data=variable)
    )
