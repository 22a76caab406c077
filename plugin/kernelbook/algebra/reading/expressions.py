"""Sums, products, powers and the other pieces of an expression."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Literal

from kernelbook.algebra.reading import (
    conditions,
    derivatives,
    ellipses,
    integrals,
    operators,
    references,
)
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.cursor import Cursor
from kernelbook.algebra.reading.names import Names
from kernelbook.algebra.reading.statements import split
from kernelbook.algebra.reading.tokens import MAX_NESTING, Token, Unreadable, spelling
from kernelbook.algebra.tree import HALF, INF, ONE, Node, exp, gamma, indicator, joined, log, num
from kernelbook.document import suggest

MAX_DIGITS = 1_000
MAX_NUMBER_BITS = 10**6

# How far an operator or a function without brackets reaches: by our rule, or less, or more.
Reach = Literal["usual", "narrow", "wide"]

_STARTERS = frozenset({r"\frac", r"\binom", r"\sqrt", r"\infty", r"\cases", r"\partial", "."})
_WRAPPING = {"left|right|": "abs", r"\lfloor\rfloor": "floor"}


class Reader:
    """Reads expressions against a page's names. With `declaring`, new names are declared."""

    def __init__(self, names: Names, *, declaring: bool = False, reach: Reach = "usual") -> None:
        self.names, self.declaring, self.reach = names, declaring, reach
        self.bound: list[str] = []
        self.indices: set[str] = set()  # those that a subscript may follow
        self.integrated: list[str] = []  # variables of the integrals so far
        self.sources: dict[str, None] = {}  # TeX of the definitions used
        self._depth = 0

    @contextmanager
    def binding(self, *variables: str, real: bool = False) -> Iterator[None]:
        outer = self.bound, self.indices
        self.bound = [*self.bound, *variables]
        self.indices = self.indices - set(variables) if real else self.indices | set(variables)
        try:
            yield
        finally:
            self.bound, self.indices = outer

    def read(self, tokens: list[Token], around: Token) -> Node:
        """All of `tokens` as one expression."""
        cursor = Cursor(tokens, around)
        value = self.sum(cursor)
        if cursor.peek().kind != "end":
            raise unexpected(cursor.peek())
        return value

    def argument(self, token: Token, place: int = 0) -> Node:
        return self.read(token.args[place], token)

    def sum(self, cursor: Cursor) -> Node:
        terms = [self.signed_term(cursor)]
        while cursor.peek().text in ("+", "-"):
            sign, dots, again = (cursor.peek(ahead) for ahead in range(3))
            if dots.text == r"\ldots" and again.text == sign.text:
                cursor.at += 2
                terms = ellipses.filled(self, "sum", terms, self.signed_term(cursor), dots)
                _check_end_of_dots(cursor)
            elif (sign.text, dots.text, again.kind) == ("+", r"\ldots", "end"):
                cursor.at += 2
                terms = ellipses.filled(self, "sum", terms, None, dots)
            else:
                start = cursor.at
                terms.append(self.signed_term(cursor))
                _check_bar(terms, cursor.tokens[start : cursor.at])
        return joined("add", terms)

    def signed_term(self, cursor: Cursor) -> Node:
        negative = False
        while sign := cursor.accept("+", "-"):
            negative ^= sign.text == "-"
        term = integrals.evaluated_term(self, cursor) or joined("mul", self.factors(cursor))
        return -term if negative else term

    def starts_factor(self, cursor: Cursor) -> bool:
        token = cursor.peek()
        if token.text == "|":
            return not cursor.bars and cursor.peek(1).text not in ("_", "^")
        return (
            token.kind in ("name", "digit", "group")
            or token.text in _STARTERS
            or token.text in words.FUNCTIONS
            or token.text in words.OPERATORS
        )

    def factors(self, cursor: Cursor, starts: list[Token] | None = None) -> list[Node]:
        """The factors of one term. `starts` is given the first token of each."""
        found: list[Node] = []
        divided = False
        while True:
            sign = cursor.accept(r"\cdot", "/") if found else None
            if sign and "/" in cursor.peek().gap:
                cursor.accept(r"\cdot")  # repeated at the start of the next row
            token = cursor.peek()
            if (
                found
                and token.text == r"\ldots"
                and not divided
                and not (sign and sign.text == "/")
            ):
                cursor.take()
                cursor.accept(r"\cdot")
                found = ellipses.filled(self, "prod", found, self._last_factor(cursor), token)
                _check_end_of_dots(cursor)
                if starts is not None:
                    del starts[len(found) :]
                continue
            if found and not sign:
                if not self.starts_factor(cursor):
                    return found
                _check_juxtaposition(cursor, divided)
            negative = bool(sign and cursor.accept("-"))
            factor = -self.factor(cursor) if negative else self.factor(cursor)
            divided = sign is not None and sign.text == "/"
            found.append(factor**-1 if divided else factor)
            if starts is not None:
                starts.append(token)

    def _last_factor(self, cursor: Cursor) -> Node:
        """What ends the dots of a product: all of `2n`, while `kn` has two readings."""
        bare = cursor.peek().kind in ("digit", "name")
        last = self.factor(cursor)
        if bare and last.op in ("num", "sym") and self._abuts(cursor):
            if last.op == "num":
                return last * self._last_factor(cursor)
            raise Unreadable(
                r"where does the last factor end? Bracket it, or write `\cdot`", cursor.peek()
            )
        return last

    def _abuts(self, cursor: Cursor) -> bool:
        token = cursor.peek()
        return token.kind in ("name", "group") and not token.gap

    def factor(self, cursor: Cursor) -> Node:
        first = cursor.peek()
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise Unreadable(f"more than {MAX_NESTING} levels of nesting; simplify it", first)
        value = self._primary(cursor)
        self._depth -= 1
        raised = first.text == r"\frac" or cursor.tokens[cursor.at - 1].text == "^"
        while token := cursor.accept("^", "!", r"\%"):
            if token.text == "^":
                if raised:
                    raise Unreadable("this power has two readings; bracket its base", token)
                value = power(value, self.argument(token), token)
            elif token.text == r"\%":
                value /= 100
            elif cursor.peek().text == "!":
                raise Unreadable("`!!` is not understood; write it with factorials", token)
            else:
                _check_size(value * log(value), _magnitude(value) * 20, token)
                value = gamma(value + 1)
            raised = token.text == "^"
        closed = cursor.tokens[cursor.at - 1].kind == "group"
        if first.kind == "name" and not closed and references.looks_applied(cursor):
            raise Unreadable(
                rf"`{first.text}` is a number here, but is written like a function; "
                r"`define` the function, or write `\cdot` for a product",
                first,
            )
        return value

    def _primary(self, cursor: Cursor) -> Node:
        token = cursor.peek()
        if token.kind == "digit" or (token.text == "." and cursor.peek(1).kind == "digit"):
            return self._number(cursor)
        cursor.take()
        if token.text == "_" and cursor.peek().text == "C" and cursor.peek(1).text == "_":
            cursor.take()
            return Node("binom", self.argument(token), self.argument(cursor.take()))
        if token.kind == "name":
            return references.reference(self, token, cursor)
        if token.kind == "group":
            return self._group(token, cursor)
        if token.text in words.FUNCTIONS:
            return self._function(token, cursor)
        if token.text in (r"\max", r"\min") and cursor.peek().kind == "group":
            return self._extreme(token, cursor.take())
        if token.text in words.OPERATORS:
            return operators.operator(self, token, cursor)
        match token.text:
            case r"\frac":
                derivative = derivatives.derivative(self, token, cursor)
                return derivative or self.argument(token) / self.argument(token, 1)
            case r"\partial":
                return derivatives.subscripted(self, token, cursor)
            case r"\binom":
                return Node("binom", self.argument(token), self.argument(token, 1))
            case r"\sqrt":
                return self._root(token)
            case r"\infty":
                return INF
            case r"\cases":
                return conditions.cases(self, token)
            case "|":
                cursor.bars += 1
                inner = self.sum(cursor)
                cursor.bars -= 1
                if not cursor.accept("|"):
                    raise Unreadable("this bar is neither closed nor inside a function", token)
                return Node("abs", inner)
        raise unexpected(token)

    def _extreme(self, token: Token, group: Token) -> Node:
        runs = split(group.args[0], ",")[0]
        if len(runs) < 2:
            raise Unreadable(rf"give two values, or an index: `{token.text}_i`", token)
        if len(runs) == 2 or spelling(runs[-2]) != r"\ldots":
            return Node(token.text[1:], *(self.read(run, group) for run in runs))
        *before, last = (self.read(run, group) for run in (*runs[:-2], runs[-1]))
        op = "greatest" if token.text == r"\max" else "least"
        return joined(token.text[1:], ellipses.filled(self, op, before, last, runs[-2][0]))

    def _number(self, cursor: Cursor) -> Node:
        first = cursor.peek()
        text = cursor.take().text
        while True:
            token = cursor.peek()
            point = token.text == "." and "." not in text and cursor.peek(1).kind == "digit"
            if not (point or token.kind == "digit") or "/" in token.gap:
                break
            group = [cursor.peek(ahead).kind == "digit" for ahead in range(4)]
            if token.gap and (token.gap != "," or group != [True, True, True, False]):
                raise Unreadable(r"one number or two? Close the gap, or write `\cdot`", token)
            text += cursor.take().text
        if len(text) > MAX_DIGITS:
            raise Unreadable(f"a number takes at most {MAX_DIGITS:,} digits", first)
        following = cursor.peek()
        plain = all(part.kind == "digit" for arg in following.args for part in arg)
        if following.text == r"\frac" and plain and not following.gap.strip(","):
            raise Unreadable(r"a mixed number or a product? Write `+` or `\cdot`", following)
        signed = cursor.peek(1).text in ("+", "-") and (text == "1" or "." in text)
        if following.text == "e" and cursor.peek(1 + signed).kind == "digit" and not following.gap:
            raise Unreadable(r"a power of ten? Write `\times 10^{…}`, or `\cdot e`", following)
        whole, _, decimals = text.partition(".")
        return num(int(whole + decimals), 10 ** len(decimals))

    def _root(self, token: Token) -> Node:
        radicand = self.argument(token)
        if len(token.args) == 1:
            return radicand**HALF
        degree = self.argument(token, 1)
        if degree.op != "num" or degree.data.q != 1 or degree.data.p % 2 == 0:
            return radicand ** (ONE / degree)
        negative = Node("<", radicand, num(0))
        size = Node("abs", radicand) ** (ONE / degree)
        return size * (1 - indicator(negative) * 2)

    def _group(self, token: Token, cursor: Cursor) -> Node:
        scripted = "_" in (cursor.peek().text, cursor.peek(cursor.peek().text == "^").text)
        if token.text == "left.right|" or (scripted and token.text in words.PLAIN_BRACKETS):
            return integrals.evaluation(self, token.args[0], token, cursor)
        if token.text == "[]" and any(t.text in words.COMPARISONS for t in token.args[0]):
            return indicator(conditions.condition(self, token.args[0], token))
        if token.text in ("(]", "[)"):
            raise Unreadable("these brackets do not match; make them a pair", token)
        inner = self.argument(token)
        if token.text == r"\lceil\rceil":
            return -Node("floor", -inner)
        return Node(_WRAPPING[token.text], inner) if token.text in _WRAPPING else inner

    def _function(self, token: Token, cursor: Cursor) -> Node:
        base, exponent = cursor.scripts()
        if base and token.text not in (r"\log", r"\ln"):
            raise unexpected(base)
        if cursor.peek().text in words.PLAIN_BRACKETS:
            argument = self.argument(cursor.take())
            if cursor.peek().text == "!":
                raise Unreadable("this factorial has two readings; add brackets", cursor.peek())
            if cursor.peek().text == "^" and token.text != r"\exp":
                raise Unreadable(
                    rf"this power has two readings; write `({token.text} x)^2` "
                    rf"or `{token.text}(x^2)`",
                    cursor.peek(),
                )
        else:
            argument = self._bare_argument(cursor)
            if argument == ONE and cursor.peek().text == "/":
                raise Unreadable("is the `/` inside the function? Add brackets", cursor.peek())
        if exponent and [part.text for part in exponent.args[0]] == ["()"]:
            raise Unreadable("a power or a derivative? Write it another way", exponent)
        name = token.text
        if exponent and spelling(exponent.args[0]) == "-1":
            name, exponent = name.replace("\\", r"\ar" + "c" * (name[-1] != "h")), None
            if name not in words.FUNCTIONS:
                raise Unreadable("an inverse or a reciprocal? Write it another way", token)
        value = words.FUNCTIONS[name](argument)
        if base:
            value /= log(self.argument(base))
        return value ** self.argument(exponent) if exponent else value

    def _bare_argument(self, cursor: Cursor) -> Node:
        """Factors written close together, up to a sign, a space or the next function."""
        if self.reach == "wide":
            return joined("mul", self.factors(cursor))
        found = [self.factor(cursor)]
        while self.reach == "usual" and self.starts_factor(cursor):
            token = cursor.peek()
            if token.gap or token.text in words.FUNCTIONS or token.text in words.OPERATORS:
                break
            found.append(self.factor(cursor))
        return joined("mul", found)


def _check_end_of_dots(cursor: Cursor) -> None:
    """`1 + 2 + \\cdots + n - 1` is often written for a sum that ends at `n - 1`."""
    bare = cursor.tokens[cursor.at - 1].kind == "name"
    if bare and cursor.peek().text in ("+", "-") and cursor.peek(1).kind == "digit":
        raise Unreadable("where do the dots end? Add brackets", cursor.peek())


def _check_bar(terms: list[Node], last: list[Token]) -> None:
    """In `x^2 + x \\Big|_0^1`, the bar may be meant for the whole sum."""
    bars = [bar for bar, script in pairwise(last) if bar.text == "|" and script.text in ("_", "^")]
    variables = {node.data for node in terms[-1].walk() if node.op == "ends"} if bars else set()
    if any(term.free & variables for term in terms[:-1]):
        raise Unreadable("how far back does this bar reach? Add brackets", bars[0])


def _check_juxtaposition(cursor: Cursor, divided: bool) -> None:
    token = cursor.peek()
    if divided:
        raise Unreadable(
            r"is this factor above or below the `/`? Add brackets, or use `\frac`", token
        )
    if "q" in token.gap and "/" not in token.gap:
        raise Unreadable(
            r"a wide space splits this product; write `\cdot`, or move a condition to `assume`",
            token,
        )


def power(base: Node, exponent: Node, token: Token) -> Node:
    value = exp(exponent) if base == exp(ONE) else base**exponent
    if base.op == "num" and abs(base.data) not in (0, 1):
        _check_size(value, _magnitude(exponent) * base.data.height_bits(), token)
    return value


def _magnitude(node: Node) -> float:
    """The rough size of a number written with digits and powers; 0 for anything else."""
    if node.op == "num":
        return float(min(abs(node.data), 10**18))
    if node.op == "pow":
        return float(_magnitude(node.args[0]) ** min(_magnitude(node.args[1]), 16)) * (
            node.args[1].op != "num" or node.args[1].data > 0
        )
    return 0


def _check_size(value: Node, bits: float, token: Token) -> None:
    if not value.free and bits > MAX_NUMBER_BITS:
        raise Unreadable(
            f"this number has more than {MAX_NUMBER_BITS:,} bits; state the claim with a symbol",
            token,
        )


def unexpected(token: Token) -> Unreadable:
    if token.kind == "text":
        remedy = r"a remark stands at the end of a row, after `\quad`, and holds no condition"
    elif token.text == r"\ldots":
        remedy = r"put a term on each side, with the same sign, or use `\sum` or `\prod`"
    elif token.text[1:].isalpha() and token.text not in words.RELATIONS:
        nearest = suggest(token.text, [*words.LETTERS, *words.FUNCTIONS, *words.OPERATORS])
        remedy = nearest if nearest.endswith("?") else "write it another way"
    else:
        remedy = "look for a missing term or bracket"
    return Unreadable(f"`{token.text}` is not understood here; {remedy}", token)
