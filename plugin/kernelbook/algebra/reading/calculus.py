"""Operators that bind a variable: sums, products, integrals, limits, derivatives, evaluation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from kernelbook.algebra.reading import conditions, references
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.cursor import Cursor
from kernelbook.algebra.reading.statements import split
from kernelbook.algebra.reading.tokens import Token, Unreadable, spelling
from kernelbook.algebra.tree import HALF, INF, Node, infinite, joined, num, substitute, sym

if TYPE_CHECKING:
    from kernelbook.algebra.reading.expressions import Reader

MAX_ORDER = 8

_INDEXED = {r"\sum": "sum", r"\prod": "prod", r"\max": "greatest", r"\min": "least"}
_STOPS = words.OPERATORS - {r"\max", r"\min"}
_ARROWS = {r"\to": 0, r"\downarrow": 1, r"\searrow": 1, r"\uparrow": -1, r"\nearrow": -1}
_SIDES = {"^+": 1, "+": 1, "^-": -1, "-": -1, "_+": 1}


class Variable(NamedTuple):
    """What follows a `d`: a name, or its square, as in `d\\sigma^2`."""

    name: str
    squared: bool = False


def operator(reader: "Reader", token: Token, cursor: Cursor) -> Node:
    below, above = cursor.scripts()
    if token.text in _INDEXED:
        index, low, high = _index_range(reader, token, below, above, cursor)
        return _reaching(reader, cursor, _INDEXED[token.text], index, low, high)
    if token.text == r"\int":
        return _integral(reader, token, below, above, cursor)
    if token.text == r"\lim" and below and not above:
        return _limit(reader, below, cursor)
    if token.text == r"\partial" and below:
        order = _order(above)
        variable = Variable(_variable(below.args[0], below))
        return _differentiate(
            reader, [variable] * order, _operand(reader, cursor, [variable]), token
        )
    raise Unreadable(rf"`{token.text}` is not understood in this form; write it in full", token)


def _variable(tokens: list[Token], at: Token) -> str:
    name = references.whole_name(tokens)
    if name is None:
        raise Unreadable("expected one variable here", tokens[0] if tokens else at)
    return name.spelling


def _index_range(
    reader: "Reader", token: Token, below: Token | None, above: Token | None, cursor: Cursor
) -> tuple[str, Node, Node]:
    names = reader.names
    if below is None:
        used = {part.text for part in _flatten(cursor.rest())} & set(names.ranges)
        letters = used & {letter for family in names.families for letter in family.letters}
        if len(letters) != 1 or above:
            raise Unreadable(rf"give the index, as in `{token.text}_{{i=1}}^{{n}}`", token)
        (index,) = letters
        return index, *names.ranges[index]
    runs, signs = split(below.args[0], words.RELATIONS)
    shape = " ".join(sign.text for sign in signs)
    if shape == "=" and above:
        return _variable(runs[0], below), reader.read(runs[1], below), reader.argument(above)
    if shape == "" and (index := _variable(runs[0], below)) and not above:
        if index not in names.ranges:
            raise Unreadable(
                rf"`{index}` has no range; give limits, or assume `{index} \in \{{1, \ldots, n\}}`",
                below,
            )
        return index, *names.ranges[index]
    if shape in (">=", ">") and not above:
        low = reader.read(runs[1], below)
        return _variable(runs[0], below), low + 1 if shape == ">" else low, INF
    if shape in ("<= <=", "<= <", "< <=", "< <") and not above:
        low, high = reader.read(runs[0], below), reader.read(runs[2], below)
        low = low + 1 if signs[0].text == "<" else low
        return _variable(runs[1], below), low, high - 1 if signs[1].text == "<" else high
    if shape == r"\in" and runs[1] and not above:
        index = _variable(runs[0], below)
        parts = conditions.conjuncts(conditions.membership(reader, sym(index), runs[1]))
        if parts[0].op == "integer" and all(part.op in ("<", "<=") for part in parts[1:]):
            return index, *bounds(parts[1:], index, whole=True)
    raise Unreadable(rf"write the range as `{token.text}_{{i=1}}^{{n}}`", below)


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


def _flatten(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        for arg in token.args:
            yield from _flatten(arg)


def _reaching(reader: "Reader", cursor: Cursor, op: str, index: str, *limits: Node) -> Node:
    """The operator takes the rest of its term, up to another one that does not use its index."""
    starts: list[Token] = []
    with reader.binding(index):
        negative = cursor.accept("-")
        factors = reader.factors(cursor, starts)
        uses = [place for place, factor in enumerate(factors) if index in factor.free]
        inside = max(uses, default=0) + 1
        if reader.reach != "narrow":
            later = range(inside, len(factors))
            stops = [place for place in later if starts[place].text in _STOPS]
            inside = stops[0] if stops and reader.reach == "usual" else len(factors)
        body = joined("mul", factors[:inside])
        body = -body if negative else body
        while reader.reach == "wide" and cursor.peek().text in ("+", "-"):
            body += reader.signed_term(cursor)
    return joined("mul", [Node(op, body, *limits, data=index), *factors[inside:]])


def _limit(reader: "Reader", below: Token, cursor: Cursor) -> Node:
    runs, arrows = split(below.args[0], _ARROWS)
    if len(arrows) != 1:
        raise Unreadable(r"write a limit as `\lim_{x \to 0}`", below)
    variable, target, side = _variable(runs[0], below), runs[1], _ARROWS[arrows[0].text]
    if len(target) > 1 and spelling(target[-1:]) in _SIDES:
        target, side = target[:-1], _SIDES[spelling(target[-1:])]
    elif spelling(target) in ("+0", "-0"):
        side = _SIDES[target[0].text]
    point = reader.read(target, below)
    return _reaching(reader, cursor, "lim", variable, point, num(-infinite(point) or side))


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
    squared = spelling([cursor.peek()]) == "^2" if cursor.peek().text == "^" else False
    cursor.at += squared
    following = cursor.peek()
    continues = following.text == "^" or (reader.starts_factor(cursor) and not tokens[at].gap)
    if tokens[at].text == "d" and reader.names.has_value("d") and continues:
        return None
    return Variable(name.spelling, squared), at + 1 + cursor.at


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


def _integral(
    reader: "Reader", token: Token, below: Token | None, above: Token | None, cursor: Cursor
) -> Node:
    variable, tokens, goes_on = _integrand(reader, token, cursor)
    name = variable.name
    _check_variable(reader, name, token)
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
    with reader.binding(name):
        factors = [reader.read(tokens, token)] if tokens else []
        if goes_on and reader.starts_factor(cursor) and cursor.peek().text not in words.OPERATORS:
            factors += reader.factors(cursor)
    body = Node("mul", *factors)
    reader.integrated.append(name)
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


def _check_variable(reader: "Reader", name: str, at: Token) -> None:
    base, _, script = name.partition("_")
    if name in reader.names.abbreviations or (
        script and name not in reader.names.symbols and reader.names.families_of(base)
    ):
        raise Unreadable(f"`{name}` is not a plain symbol; use one as the variable", at)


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
        name = _variable(run[:-1] if squared else run, token)
        if count == 2 and order == 1:
            count, squared = 1, True
        variables += [Variable(name, squared)] * count
    if len(variables) != order:
        raise Unreadable("the orders above and below this derivative differ", token)
    if not top.rest():
        return _differentiate(reader, variables, _operand(reader, cursor, variables), token)
    with reader.binding(*(variable.name for variable in variables)):
        body = _bare_function(reader, top.rest()) or reader.read(top.rest(), token)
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
    with reader.binding(*(variable.name for variable in variables)):
        body = joined("mul", reader.factors(cursor))
    cursor.tokens = cursor.tokens + tokens[len(cursor.tokens) :]
    return body


def _is_derivative(token: Token) -> bool:
    heads = [arg[0].text for arg in token.args if arg]
    return len(heads) == 2 and heads[0] == heads[1] and heads[0] in words.DIFFERENTIALS


def _differentiate(reader: "Reader", variables: list[Variable], body: Node, at: Token) -> Node:
    for name, squared in reversed(variables):
        _check_variable(reader, name, at)
        point = sym(name)
        if name not in {*reader.bound, *reader.names.symbols, *reader.names.arguments}:
            raise Unreadable(f"`{name}` is not declared; add it to an `assume` block", at)
        if squared:
            root = point * (sym(name + "^2") / point**2) ** HALF
            body, name, point = substitute(body, {point: root}), name + "^2", point**2
        body = Node("diff", body, point, data=name)
    return body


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
    name = _variable(runs[0], below) if len(runs) == 2 else _running(reader, inner, token)
    _check_variable(reader, name, token)
    with reader.binding(name):
        body = reader.read(inner, token)
    low = reader.read(runs[-1], below)
    if above is None:
        return substitute(body, {sym(name): low})
    runs = split(above.args[0], "=")[0]
    if len(runs) > 1 and spelling(runs[0]) != name:
        raise Unreadable(f"this limit is not a value of `{name}`", above)
    return Node("ends", body, low, reader.read(runs[-1], above), data=name)


def _running(reader: "Reader", inner: list[Token], token: Token) -> str:
    """The variable of `[F]_a^b`: the only undeclared one, the last integral's, or the only one."""
    names = reader.names
    letters = {part.text for part in _flatten(inner) if part.kind == "name"}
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
