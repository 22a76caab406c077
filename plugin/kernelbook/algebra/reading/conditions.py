"""Comparisons, sets and cases."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from kernelbook.algebra.reading import references
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.statements import prose, split
from kernelbook.algebra.reading.tokens import Token, Unreadable, spelling
from kernelbook.algebra.tree import INF, ONE, TRUE, ZERO, Node, compare, infinite, joined

if TYPE_CHECKING:
    from kernelbook.algebra.reading.expressions import Reader

_NUMBER_SET = re.compile(r"(?:\\mathbb\{([RZN])\}|\\([RZN]))(?:[_^]\{?(.*?)\}?)?")
_HALF_LINES = {
    **dict.fromkeys(("+", "++", ">0", r"\cdot"), (">", ZERO)),
    **dict.fromkeys(("0", ">=0"), (">=", ZERO)),
    **dict.fromkeys(("1", ">=1"), (">=", ONE)),
    "<0": ("<", ZERO),
}


class Span(NamedTuple):
    """The whole numbers from `low` to `high`."""

    low: Node
    high: Node


def condition(reader: "Reader", tokens: list[Token], around: Token) -> Node:
    tokens = [
        token
        for token in tokens
        if prose(token) not in words.CONDITIONALS or token not in (tokens[0], tokens[-1])
    ]
    if len(tokens) == 1 and tokens[0].text == "()":
        return condition(reader, tokens[0].args[0], around)
    for op, signs in (("or", (r"\lor", r"\vee", r"\text{or}")), ("and", (r"\land", r"\text{and}"))):
        runs, found = split(tokens, signs)
        if found:
            return Node(op, *(condition(reader, run, around) for run in runs))
    runs, _ = split(tokens, ",")
    if r"\ldots" in map(spelling, runs):
        subject, _, first = _around(runs[0], "=", around)
        listed = span(reader, [first, *runs[1:]], around)
        return _within(reader.read(subject, around), listed)
    check_shared_bounds(runs)
    return joined("and", [_chain(reader, run, around) for run in runs])


def check_shared_bounds(runs: list[list[Token]]) -> None:
    """`0 < a, b < 1` has two readings."""
    for pair in pairwise(filter(None, runs)):
        (first, signs), (second, more) = (split(run, ("<", "<=")) for run in pair)
        if len(signs) == len(more) == 1 and not pair[1][0].gap.strip(","):
            names = [bool(references.whole_name(side)) for side in (*first, second[0])]
            if names == [False, True, True]:
                raise Unreadable(
                    r"do both bounds hold for both? Write each in full, with `\quad` between",
                    pair[1][0],
                )


def _around(tokens: list[Token], sign: str, at: Token) -> tuple[list[Token], Token, list[Token]]:
    runs, signs = split(tokens, (sign,))
    if len(runs) != 2:
        raise Unreadable(f"expected one `{sign}` here", tokens[0] if tokens else at)
    return runs[0], signs[0], runs[1]


def _chain(reader: "Reader", tokens: list[Token], around: Token) -> Node:
    if any(token.text == r"\in" for token in tokens):
        subject, sign, members = _around(tokens, r"\in", around)
        return membership(reader, reader.read(subject, sign), members or [sign])
    runs, signs = split(tokens, words.COMPARISONS)
    if not signs:
        at = tokens[0] if tokens else around
        raise Unreadable(r"expected a condition, such as `a > 0` or `n \in \mathbb{N}_0`", at)
    if len(signs) > 1 and any(sign.text == "!=" for sign in signs):
        raise Unreadable(r"a chain with `\neq` has two readings; state each pair", signs[0])
    sides = pairwise(reader.read(run, signs[0]) for run in runs)
    links = zip(signs, sides, strict=True)
    return joined("and", [_link(left, sign.text, right) for sign, (left, right) in links])


def _link(left: Node, sign: str, right: Node) -> Node:
    """To be less than ∞ is to converge."""
    link = compare(left, sign, right)
    finite = right if infinite(left) else left
    return Node("real", finite) if link == TRUE and not infinite(finite) and sign in "<>" else link


def span(reader: "Reader", runs: list[list[Token]], around: Token) -> Span:
    """`1, \\ldots, n` or `0, 1, 2, \\ldots`."""
    texts = [spelling(run) for run in runs]
    dots = texts.index(r"\ldots") if r"\ldots" in texts else 0
    if not dots or texts.count(r"\ldots") > 1:
        raise Unreadable(r"write a range as `1, \ldots, n`", around)
    first = texts[0]
    for step, text in enumerate(texts[1:dots], 1):
        expected = str(int(first) + step) if re.fullmatch(r"-?\d+", first) else f"{first}+{step}"
        if text != expected:
            raise Unreadable("a range goes up in steps of 1", around)
    for step, text in enumerate(reversed(texts[dots + 1 : -1]), 1):
        if text != (str(int(texts[-1]) - step) if texts[-1].isdigit() else f"{texts[-1]}-{step}"):
            raise Unreadable("a range goes up in steps of 1", around)
    low = reader.read(runs[0], around)
    high = reader.read(runs[-1], around) if dots + 1 < len(runs) else INF
    fractional = low.has("pow") and ("/" in first or "frac" in first)
    if low.op == high.op == "num":
        fractional = (high.data - low.data).q != 1
    if fractional or (low.free and high in (ZERO, ONE) and first[0] != "-"):
        raise Unreadable("a range goes up in steps of 1", around)
    return Span(low, high)


def _within(subject: Node, listed: Span) -> Node:
    bounds = compare(listed.low, "<=", subject), compare(subject, "<=", listed.high)
    if listed.low.op == "num" and listed.low.data.q != 1:
        return Node("and", Node("integer", subject - listed.low), *bounds)
    return Node("and", Node("integer", subject), *bounds)


def membership(reader: "Reader", subject: Node, tokens: list[Token]) -> Node:
    first = tokens[0]
    runs, signs = split(tokens, (r"\setminus", r"\backslash"))
    if len(runs) == 2 and runs[0] and [token.text for token in runs[1]] == [r"\{\}"]:
        holes = [reader.read(run, first) for run in split(runs[1][0].args[0], ",")[0]]
        apart = [compare(subject, "!=", hole) for hole in holes]
        return Node("and", membership(reader, subject, runs[0]), *apart)
    if len(tokens) == 1 and first.kind == "group":
        runs = split(first.args[0], ",")[0]
        if first.text == r"\{\}":
            return _listed(reader, subject, runs, first)
        if len(runs) == 2 and first.text in ("()", "[]", "(]", "[)"):
            low, high = (reader.read(run, first) for run in runs)
            above = compare(low, "<" if first.text[0] == "(" else "<=", subject)
            return Node("and", above, compare(subject, "<" if first.text[1] == ")" else "<=", high))
    match = _NUMBER_SET.fullmatch(spelling(tokens))
    if not match or signs or (match[3] and match[3] not in _HALF_LINES):
        raise Unreadable(
            r"this set is not understood; use `\mathbb{R}`, `\mathbb{Z}`, `\mathbb{N}_0`, "
            r"`\mathbb{N}_+`, an interval or `\{0, \ldots, n\}`",
            first,
        )
    letter, script = match[1] or match[2], match[3]
    if letter == "N" and not script:
        raise Unreadable(
            r"books differ on whether `\mathbb{N}` includes 0; write `\mathbb{N}_0` for "
            r"0, 1, 2, … or `\mathbb{N}_+` for 1, 2, 3, …",
            first,
        )
    if letter != "N" and script in ("0", "1", r"\cdot"):
        raise Unreadable(r"books differ on this set; write an inequality or `\neq`", first)
    parts = [Node("real" if letter == "R" else "integer", subject)]
    if script:
        parts.append(compare(subject, *_HALF_LINES[script]))
    return Node("and", *parts)


def _listed(reader: "Reader", subject: Node, runs: list[list[Token]], at: Token) -> Node:
    if any(token.text == r"\ldots" for run in runs for token in run):
        return _within(subject, span(reader, runs, at))
    members = [reader.read(run, at) for run in runs]
    if all(member.op == "num" and member.data.q == 1 for member in members):
        members = sorted(set(members), key=lambda member: member.data)
        within = _within(subject, Span(members[0], members[-1]))
        if members[-1].data - members[0].data == len(members) - 1:
            return within
        return Node("and", within, Node("or", *(compare(subject, "=", m) for m in members)))
    return joined("or", [compare(subject, "=", member) for member in members])


def cases(reader: "Reader", token: Token) -> Node:
    cells = [
        cell[:-1] if cell and cell[-1].text in (",", ".", ";") else cell for cell in token.args
    ]
    if len(cells) % 2 or not cells:
        raise Unreadable("each row of `cases` needs a value, `&`, and a condition", token)
    parts = []
    for value, test in zip(cells[::2], cells[1::2], strict=True):
        inner = test[0].args[0] if len(test) == 1 and test[0].text == "()" else test
        otherwise = len(inner) == 1 and prose(inner[0]).strip("()") in words.OTHERWISE
        parts += [TRUE if otherwise else condition(reader, test, token), reader.read(value, token)]
    return Node("cases", *parts)


def conjuncts(node: Node) -> list[Node]:
    return [part for arg in node.args for part in conjuncts(arg)] if node.op == "and" else [node]
