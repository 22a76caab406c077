"""Derivatives in Leibniz's notation."""

from typing import TYPE_CHECKING

from kernelbook.algebra.reading import references
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.cursor import Cursor
from kernelbook.algebra.reading.statements import split
from kernelbook.algebra.reading.tokens import Token, Unreadable, spelling
from kernelbook.algebra.reading.variables import (
    Variable,
    check_variable,
    check_visible,
    member_of,
    variable_of,
)
from kernelbook.algebra.tree import (
    BINDERS,
    HALF,
    TRUE,
    Node,
    body_at,
    joined,
    substitute,
    sym,
)

if TYPE_CHECKING:
    from kernelbook.algebra.reading.expressions import Reader

MAX_ORDER = 8


def _order(script: Token | None) -> int:
    text = spelling(script.args[0]) if script else "1"
    if script and text not in map(str, range(1, MAX_ORDER + 1)):
        raise Unreadable(f"the order of a derivative must be a number up to {MAX_ORDER}", script)
    return int(text)


def derivative(reader: "Reader", token: Token, cursor: Cursor) -> Node | None:
    """A fraction that is a derivative, with its operand on top or after it."""
    top, bottom = (Cursor(arg, token) for arg in token.args)
    sign = top.peek().text
    if sign not in words.DIFFERENTIALS or bottom.peek().text != sign or len(bottom.tokens) < 2:
        return None
    if sign == "d" and (bottom.peek(1).kind not in ("name", "group") or _is_ratio(reader, token)):
        return None
    top.take()
    order = _order(top.accept("^"))
    variables: list[Variable] = []
    for run in split(bottom.tokens, (sign,))[0][1:]:
        count = _order(run.pop()) if len(run) > 1 and run[-1].text == "^" else 1
        run = run[0].args[0] if len(run) == 1 and run[0].text == "()" else run
        squared = len(run) > 1 and spelling(run[-1:]) == "^2"
        name = variable_of(run[:-1] if squared else run, token)
        if count == 2 and order == 1:
            count, squared = 1, True
        member = None if squared else member_of(reader, run)
        variables += [Variable(f"{name}~" if member else name, squared, member)] * count
    if len(variables) != order:
        raise Unreadable("the orders above and below this derivative differ", token)
    if not top.rest():
        return _differentiate(reader, variables, _operand(reader, cursor, variables), token)
    with reader.binding(*(variable.name for variable in variables), real=True):
        function = _bare_function(reader, top.rest())
        body = function or reader.read(top.rest(), token)
    group = cursor.peek()
    if references.looks_applied(cursor) or (function and group.text == "()" and not group.gap):
        raise Unreadable(r"a value or a product? Write `\Big|_{x=a}`, or `\cdot`", group)
    return _differentiate(reader, variables, body, token)


def _is_ratio(reader: "Reader", token: Token) -> bool:
    """With a number called `d`, only `\\frac{d}{dx}` is a derivative."""
    top, bottom = token.args
    if not reader.names.has_value("d"):
        return False
    if len(top) > 2 or (len(top) == 2 and top[1].text != "^"):
        if references.whole_name(bottom[1:]):
            raise Unreadable(r"`d` is declared, so write a derivative with `\mathrm{d}`", token)
        return True
    return False


def _bare_function(reader: "Reader", tokens: list[Token]) -> Node | None:
    """In `\\frac{d\\ell}{d\\theta}`, a function stands at its own parameters."""
    known = reader.names.functions.get(spelling(tokens), ())
    if len(known) != 1 or known[0].body is None:
        return None
    if not known[0].body.free <= {*reader.bound, *reader.names.context.order}:
        return None
    reader.sources.update(dict.fromkeys(known[0].sources))
    return known[0].body


def _operand(reader: "Reader", cursor: Cursor, variables: list[Variable]) -> Node:
    """The rest of the term, up to a `\\cdot` that follows a bracket or precedes a derivative."""
    tokens = cursor.tokens
    for place in range(cursor.at + 1, len(tokens)):
        token = tokens[place]
        after_bracket = place == cursor.at + 1 and tokens[cursor.at].kind == "group"
        follows = token.text == r"\frac" and not _is_derivative(tokens[place - 1])
        if (token.text == r"\cdot" and after_bracket) or (follows and _is_derivative(token)):
            cursor.tokens = tokens[: place - (tokens[place - 1].text == r"\cdot")]
            break
    with reader.binding(*(variable.name for variable in variables), real=True):
        body = joined("mul", reader.factors(cursor))
    cursor.tokens = cursor.tokens + tokens[len(cursor.tokens) :]
    return body


def _is_derivative(token: Token) -> bool:
    heads = [arg[0].text for arg in token.args if arg]
    return len(heads) == 2 and heads[0] == heads[1] and heads[0] in words.DIFFERENTIALS


def _differentiate(reader: "Reader", variables: list[Variable], body: Node, at: Token) -> Node:
    for name, squared, member in reversed(variables):
        if member:
            check_visible(reader, body, member, at)
            body = Node("diff", _varied(body, member, sym(name)), member, data=name)
            continue
        check_variable(reader, name, at)
        point = sym(name)
        if name not in {*reader.bound, *reader.names.symbols, *reader.names.arguments}:
            raise Unreadable(f"`{name}` is not declared; add it to an `assume` block", at)
        if squared:
            root = point * (sym(name + "^2") / point**2) ** HALF
            body, name, point = substitute(body, {point: root}), name + "^2", point**2
        body = Node("diff", body, point, data=name)
    return body


def _varied(node: Node, member: Node, value: Node) -> Node:
    """The formula with one member of a family changed, under whatever index it occurs."""
    if member.data not in node.free:
        return node
    if node.op in BINDERS and node.data in member.free:
        fresh = node.data + "~"
        node = Node(node.op, body_at(node, sym(fresh)), *node.args[1:], data=fresh)
    if node.op == "item" and node.data == member.data:
        same = (Node("=", *pair) for pair in zip(node.args, member.args, strict=True))
        return Node("cases", Node("and", *same), value, TRUE, node)
    return node.with_args(*(_varied(arg, member, value) for arg in node.args))


def subscripted(reader: "Reader", token: Token, cursor: Cursor) -> Node:
    """`\\partial_x f`."""
    below, above = cursor.scripts()
    if below is None:
        raise Unreadable(r"write a derivative as `\frac{\partial}{\partial x}`", token)
    variables = [Variable(variable_of(below.args[0], below))] * _order(above)
    return _differentiate(reader, variables, _operand(reader, cursor, variables), token)
