"""Integrals, and the evaluation brackets that follow them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from kernelbook.algebra.reading import conditions, references
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.cursor import Cursor
from kernelbook.algebra.reading.statements import split
from kernelbook.algebra.reading.tokens import Token, Unreadable, spelling
from kernelbook.algebra.reading.variables import (
    Variable,
    bounds,
    check_variable,
    check_visible,
    flatten,
    member_of,
    variable_of,
)
from kernelbook.algebra.tree import (
    HALF,
    Node,
    applied,
    infinite,
    substitute,
    sym,
)

if TYPE_CHECKING:
    from kernelbook.algebra.reading.expressions import Reader


def _differential(reader: "Reader", tokens: list[Token], at: int) -> tuple[Variable, int] | None:
    """The variable of a `dx` that starts at `at`, and where it ends."""
    if tokens[at].text not in words.DIFFERENTIALS[:2] or at + 1 == len(tokens):
        return None
    cursor = Cursor(tokens[at + 1 :], tokens[at])
    first = cursor.take()
    if first.text == "()":
        found = _differential(reader, [tokens[at], *first.args[0]], 0)
        whole = found and found[1] == len(first.args[0]) + 1 and found[0].squared
        return (found[0], at + 2) if found and whole else None
    if first.kind != "name" or first.gap.strip(","):
        return None
    name = references.Name(first, cursor)
    if references.looks_applied(cursor):
        raise Unreadable("only a plain variable may follow `d`; write the density", first)
    squared = spelling([cursor.peek()]) == "^2" if cursor.peek().text == "^" else False
    cursor.at += squared
    following = cursor.peek()
    continues = following.text == "^" or (reader.starts_factor(cursor) and not tokens[at].gap)
    if tokens[at].text == "d" and reader.names.has_value("d") and continues:
        return None
    end = at + 1 + cursor.at
    return Variable(name.spelling, squared, member_of(reader, tokens[at + 1 : end])), end


def _integrand(
    reader: "Reader", token: Token, cursor: Cursor
) -> tuple[Variable, list[Token], bool]:
    """The variable, the integrand without its `dx`, and whether the term goes on after it."""
    tokens, inner = cursor.rest(), 0
    for place, part in enumerate(tokens):
        inner += part.text == r"\int"
        if found := _differential(reader, tokens, place):
            if not inner:
                cursor.at += found[1]
                return found[0], tokens[:place], not place
            inner -= 1
        top = part.args[0] if part.text == r"\frac" else []
        if top and part.args[1][:1] and part.args[1][0].text in words.DIFFERENTIALS:
            continue
        for at in range(len(top)):
            if (found := _differential(reader, top, at)) and found[1] == len(top):
                if inner:
                    inner -= 1
                    continue
                one = Token("1", "digit", part.start, part.start)
                cursor.at += place + 1
                kept = replace(part, args=[top[:at] or [one], part.args[1]])
                return found[0], [*tokens[:place], kept], True
    raise Unreadable(r"this integral has no differential; end it with `\, dx`", token)


def integral(
    reader: "Reader", token: Token, below: Token | None, above: Token | None, cursor: Cursor
) -> Node:
    variable, tokens, goes_on = _integrand(reader, token, cursor)
    name, member = variable.name, variable.member
    if not member:
        check_variable(reader, name, token)
    if below and above:
        runs = split(below.args[0], "=")[0]
        if len(runs) > 2 or (len(runs) == 2 and spelling(runs[0]) != name):
            raise Unreadable(f"this limit is not a value of `{name}`", below)
        low, high = reader.read(runs[-1], below), reader.argument(above)
    elif below and below.args[0]:
        parts = conditions.conjuncts(conditions.membership(reader, sym(name), below.args[0]))
        if any(part.op not in ("real", "<", "<=") for part in parts):
            raise Unreadable("integrate over an interval", below)
        low, high = bounds(parts, name, whole=False)
    else:
        low, high = _assumed_range(reader, variable, token, above)
    with reader.binding(*[name] * (not member), real=True):
        factors = [reader.read(tokens, token)] if tokens else []
        if goes_on and reader.starts_factor(cursor) and cursor.peek().text not in words.OPERATORS:
            factors += reader.factors(cursor)
    following = cursor.peek()
    if following.text == "/" or (not factors and following.text in (r"\cdot", *words.OPERATORS)):
        term = split(cursor.rest(), ("+", "-"))[0][0]
        if not factors or (
            term[1:2] and term[1].text != r"\int" and name in {t.text for t in flatten(term[1:2])}
        ):
            raise Unreadable(
                "is this inside the integral? Put it before the `dx`, or add brackets", following
            )
    body = Node("mul", *factors)
    reader.integrated.append(name)
    if member:
        name += "~"
        body = substitute(body, {member: sym(name)})
        check_visible(reader, body, member, token)
        others = {n for n in body.walk() if n.op == "item" and n.data == member.data}
        if not all(arg.op == "num" for node in others for arg in (*node.args, *member.args)):
            raise Unreadable(
                f"other members of the family may be `{variable.name}` itself; use a plain symbol",
                token,
            )
    if variable.squared:
        body = substitute(body, {sym(name): sym(name) ** HALF})
    return Node("int", body, low, high, data=name)


def _assumed_range(
    reader: "Reader", variable: Variable, token: Token, above: Token | None
) -> tuple[Node, Node]:
    """An integral without limits runs over the interval that is assumed for its variable."""
    name, context = variable.name, reader.names.context
    facts = [
        fact.condition
        for fact in context.facts
        if name in fact.condition.free and fact.condition.op != "real"
    ]
    ends = bounds(facts, name, whole=False)
    simple = len(facts) == sum(not infinite(end) for end in ends)
    declared = name in reader.names.symbols | reader.names.arguments
    if above or variable.squared or name in context.integers or not (simple and declared):
        raise Unreadable(
            f"give this integral both limits, or assume an interval for `{name}`", token
        )
    return ends


def evaluated_term(reader: "Reader", cursor: Cursor) -> Node | None:
    """A term that ends in an evaluation bar, as in `x^2 \\Big|_0^1`."""
    for place in range(cursor.at + 1, len(cursor.tokens) - 1):
        token = cursor.tokens[place]
        if token.text in ("+", "-"):
            break
        scripts = [later.text for later in cursor.tokens[place + 1 : place + 3]]
        if token.text == "|" and (scripts[0] == "_" or scripts == ["^", "_"]):
            inner, cursor.at = cursor.tokens[cursor.at : place], place + 1
            return evaluation(reader, inner, token, cursor)
    return None


def evaluation(reader: "Reader", inner: list[Token], token: Token, cursor: Cursor) -> Node:
    """`[F]_a^b`, or a value at one point: `\\left. F \\right|_{x=a}`."""
    below, above = cursor.scripts()
    runs = split(below.args[0], "=")[0] if below else []
    if below is None or len(runs) > 2 or (len(runs) == 1 and not above):
        raise Unreadable("give the values, as in `_{x=0}` or `_0^1`", token)
    name = variable_of(runs[0], below) if len(runs) == 2 else _running(reader, inner, token)
    check_variable(reader, name, token)
    with reader.binding(name, real=True):
        body = reader.read(inner, token)
    low = reader.read(runs[-1], below)
    if above is None:
        return applied(body, {sym(name): low})
    runs = split(above.args[0], "=")[0]
    if len(runs) > 1 and spelling(runs[0]) != name:
        raise Unreadable(f"this limit is not a value of `{name}`", above)
    return Node("ends", body, low, reader.read(runs[-1], above), data=name)


def _running(reader: "Reader", inner: list[Token], token: Token) -> str:
    """The variable of `[F]_a^b`: the only undeclared one, the last integral's, or the only one."""
    names = reader.names
    letters = {part.text for part in flatten(inner) if part.kind == "name"}
    letters -= {*references.CONSTANTS, *names.functions, *(key for key, _ in words.STANDARD)}
    known = {name.partition("_")[0] for name in (*names.context.order, *names.abbreviations)}
    for choice in (
        letters - known - set(reader.bound),
        letters & set(reader.integrated[-1:]),
        letters,
    ):
        if len(choice) == 1:
            return choice.pop()
    raise Unreadable("which variable takes these values? Name it, as in `_{x=0}^{1}`", token)
