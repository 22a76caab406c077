"""`check`: chains of relations, as steps to settle."""

import re
from dataclasses import replace
from typing import Any, Protocol

from kernelbook.algebra.context import Context, Relation, Step
from kernelbook.algebra.reading import conditions, references
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.expressions import Reach, Reader
from kernelbook.algebra.reading.lists import within_lists
from kernelbook.algebra.reading.names import Names
from kernelbook.algebra.reading.statements import is_qualifier, source_of, split, statements
from kernelbook.algebra.reading.tokens import Lexer, Token, Unreadable, spelling
from kernelbook.algebra.tree import (
    BINDERS,
    HALF,
    TRUE,
    ZERO,
    Node,
    compare,
    exp,
    indicator,
    infinite,
    num,
    substitute,
    sym,
)
from kernelbook.document import KernelbookError

_DECIMAL = re.compile(r"[-+]?\d*(?:\.(\d+))?(?<=\d)(?:\\cdot10\^\{?([-+]?\d{1,4})\}?)?(\\%)?")

_DENSITIES = ("p", r"\pi", "P")
_CONSTANT = re.compile(r"\\(text|mathrm)\{([cC]onst(ant)?\.?|定数)\}")


class Families(Protocol):
    """Finds a named family's density, support and conditions, as SymPy expressions."""

    def __call__(self, name: str, arguments: Any, variable: Any, /) -> Any: ...


class ClaimReader:
    def __init__(self, names: Names, families: Families | None, wrt: str, reach: Reach) -> None:
        self.reader, self._families = Reader(names, reach=reach), families
        self._context, self._wrt = names.context, wrt

    def steps(self, source: str) -> list[Step]:
        lexer = Lexer(source)
        found: list[Step] = []
        number = 0
        written = statements(lexer.tokens)
        conditions.check_shared_bounds(written)
        for statement in [*written, *lexer.asides]:
            runs, signs = split(statement, words.RELATIONS - {r"\in"})
            if not signs:
                raise Unreadable(r"there is no relation to check here, such as `=`", statement[0])
            if len(unequal := [sign for sign in signs if sign.text == "!="]) > 1:
                raise Unreadable(r"a chain of `\neq` has two readings; state each pair", unequal[1])
            for place, sign in enumerate(signs):
                left, right = runs[place : place + 2]
                if not left or not right:
                    raise Unreadable("this relation needs a formula on each side", sign)
                if place and signs[place - 1].text == r"\sim":
                    raise Unreadable(r"`\sim` must end its chain", sign)
                number += 1
                text = source_of([*left, sign, *right], source)
                offset = source.count("\n", 0, sign.start)
                for link in self._link(left, sign, right, opens=not place):
                    if is_qualifier(statement, lexer.tokens):
                        self._check_assumed(link.relation, sign)
                    step = self._unindexed(within_lists(link, self.reader.names))
                    found.append(step._replace(number=number, text=text, offset=offset))
        if not found:
            raise KernelbookError("there is nothing to check; write a relation, such as `a = b`")
        return found

    def _check_assumed(self, qualifier: Relation, at: Token) -> None:
        """A step shown under `a > 2` must not be displayed as holding for `a > 1`."""
        ranged = any(side.op == "sym" for side in (qualifier.left, qualifier.right))
        if ranged and qualifier.sign in ("<", "<=", ">", ">=", "!="):
            condition = compare(*qualifier[:3])
            if condition not in (TRUE, *(fact.condition for fact in self._context.facts)):
                raise Unreadable("this condition is not an assumption; `assume` it as it is", at)

    def _unindexed(self, step: Step) -> Step:
        """The range of an index that only runs in sums must not rule out that they are empty."""
        names, facts = self.reader.names, step.context.facts
        indices = {letter for family in names.families for letter in family.letters}
        both = Node("sides", step.relation.left, step.relation.right)
        indices |= {node.data for node in both.walk() if node.op in BINDERS}
        for index in sorted(indices & set(names.ranges) - both.free):
            ends = Node("add", *(end for end in names.ranges[index] if not infinite(end)))
            own = [fact for fact in facts if index in fact.condition.free]
            if len(own) <= 3 and all(f.condition.free <= {index, *ends.free} for f in own):
                mention = Node("real", Node("add", *map(sym, sorted(ends.free))))
                facts = [f._replace(condition=mention) if f in own else f for f in facts]
        return step._replace(context=replace(step.context, facts=facts))

    def _link(
        self, left: list[Token], sign: Token, right: list[Token], *, opens: bool
    ) -> list[Step]:
        if sign.text == r"\sim":
            return self._distributed(*self._subject(left, sign, opens), sign, right)
        bare = [_without_constant(side) if sign.text == "=" else side for side in (left, right)]
        sides = [self.reader.read(side, sign) for side in bare]
        if bare != [left, right]:  # to differ by a constant is to have proportional exponentials
            shifted = Relation(exp(sides[0]), "propto", exp(sides[1]), self._moving(sign))
            return [Step(shifted, self._context, purpose="constant")]
        relation = Relation(sides[0], sign.text.removeprefix("\\"), sides[1])
        if relation.sign == "propto":
            relation = relation._replace(wrt=self._moving(sign))
        elif relation.sign == "approx":
            units = [unit for side in (left, right) if (unit := _last_digit(side))]
            if not units:
                raise Unreadable(r"`\approx` needs a decimal number on one side", sign)
            relation = relation._replace(tolerance=max(units, key=lambda unit: unit.data))
        return [Step(relation, self._context)]

    def _moving(self, at: Token) -> frozenset[str]:
        return self._context.moving(frozenset(name for name, _ in self._variables(at)))

    def _variables(self, at: Token) -> list[tuple[str, bool]]:
        """The names in `wrt`, each with whether it is its square that is meant."""
        try:
            runs = split(Lexer(self._wrt).tokens, ",")[0]
        except Unreadable as error:
            raise Unreadable(f"in `wrt`, {error}", at) from None
        if runs == [[]]:
            raise Unreadable(r'name the variable on the fence, as in `wrt="\theta"`', at)
        return [found for run in runs for found in self._variable(run, at)]

    def _variable(self, run: list[Token], at: Token) -> list[tuple[str, bool]]:
        names = self.reader.names
        squared = len(run) > 1 and spelling(run[-1:]) == "^2"
        if name := references.whole_name(run[:-1] if squared else run):
            if name.spelling in names.symbols:
                return [(name.spelling, squared)]
            whole = not name.script or name.has_letter_subscript
            families = [family.name for family in names.families_of(name.base) if whole]
            if families or name.spelling in names.arguments:
                return [
                    (n, squared)
                    for n in (name.token.text if families else name.spelling, *families)
                ]
        raise Unreadable(f"`{spelling(run)}` is not a declared variable; assume its range", at)

    def _subject(
        self, left: list[Token], sign: Token, opens: bool
    ) -> tuple[Node, list[tuple[str, bool]]]:
        """The density on the left, and its variable. `a \\mid x` stands for `p(a \\mid x)`."""
        runs, bars = split(left, "|")
        head = runs[0][:-1] if spelling(runs[0][-1:]) == "^2" else runs[0]
        name = references.whole_name(head)
        names = self.reader.names
        is_variable = name and opens and name.spelling not in names.abbreviations
        if not (len(bars) == 1 or (is_variable and not bars)):
            return self.reader.read(left, sign), self._variables(sign)
        variable, start, end = self._variable(runs[0], left[0]), left[0].start, left[-1].end
        refusals = []
        for letter in (name for name in _DENSITIES if name in names.functions):
            call = [Token(letter, "name", start, start), Token("()", "group", start, end, [left])]
            try:
                return self.reader.read(call, sign), variable
            except Unreadable as refusal:
                refusals.append(refusal)
        remedy = "`define` it, or start from a kernel"
        raise (*refusals, Unreadable(f"this is about `p({spelling(left)})`; {remedy}", left[0]))[0]

    def _distributed(
        self, kernel: Node, variables: list[tuple[str, bool]], sign: Token, right: list[Token]
    ) -> list[Step]:
        context, (name, squared) = self._context, variables[-1]
        x = sym(name)
        if family := next((f for f in self.reader.names.families if f.name == name), None):
            members = {node for node in kernel.walk() if node.op == "item" and node.data == name}
            alone = substitute(kernel, dict.fromkeys(members, x))
            if len(members) != 1 or any(n.op == "item" and n.data == name for n in alone.walk()):
                raise Unreadable(rf"`\sim` takes the density of one member, `{family.name}`", sign)
            kernel, context = alone, _as_scalar(context, name)
        elif len(variables) != 1:
            raise Unreadable(r"`\sim` takes one variable; name just that in `wrt`", sign)
        named = _Named(self, right, sign, name)
        if squared:
            root = {x: x**HALF}
            kernel = substitute(kernel, root)
            facts = [f._replace(condition=substitute(f.condition, root)) for f in context.facts]
            context = replace(context, facts=facts).given(compare(x, ">=", ZERO))
        return named.steps(kernel, context, sign)


def _as_scalar(context: Context, family: str) -> Context:
    """The context with a family's general member taken as one number."""
    facts = [
        fact._replace(condition=substitute(fact.condition, dict.fromkeys(own, sym(family))))
        for fact in context.facts
        for own in [[pattern for pattern in fact.patterns if pattern.data == family]]
        if own or family not in fact.condition.free
    ]
    return replace(context, facts=facts)


def _without_constant(side: list[Token]) -> list[Token]:
    ends_so = len(side) > 2 and side[-2].text == "+" and _CONSTANT.fullmatch(side[-1].text)
    return side[:-2] if ends_so else side


def _last_digit(tokens: list[Token]) -> Node | None:
    """Half a unit in the last place, if the tokens are one decimal number."""
    if not (match := _DECIMAL.fullmatch(spelling(tokens))):
        return None
    place = int(match[2] or 0) - len(match[1] or "") - 2 * bool(match[3])
    return num(10 ** max(place, 0), 2 * 10 ** max(-place, 0))


class _Named:
    """The right of `\\sim`: a family with its arguments."""

    def __init__(self, claim: ClaimReader, tokens: list[Token], sign: Token, name: str) -> None:
        import sympy as sp

        from kernelbook.algebra.sympy_bridge import from_sympy

        *head, group = tokens
        if not head or group.text not in ("()", "[]"):
            raise Unreadable(r"after `\sim` comes a family, such as `\mathrm{Gamma}(a, b)`", sign)
        runs = split(group.args[0], ",")[0]
        if subscripted := len(head) == 2 and head[1].text == "_":
            runs.insert(0, head.pop().args[0])
        title = re.sub(r"\\(math\w+|text)|[\\{}]", "", spelling(head))
        places = [
            sp.Symbol(f"ARGUMENT{letter}", real=True)
            for letter, _ in zip("abcdefgh", runs, strict=False)
        ]
        given = list(places)
        if subscripted and len(given) == 3:  # t_ν(μ, s²) takes a squared scale, as N(μ, σ²) does
            given[2] = sp.sqrt(given[2])
        try:
            found = claim._families and claim._families(
                title, given, sp.Symbol("VARIABLE", real=True)
            )
        except KernelbookError as error:
            raise Unreadable(str(error), head[0]) from None
        if not found:
            raise Unreadable(f"`{title}` is not a known family; compare with its density", head[0])
        values = {
            sym(str(p)): claim.reader.read(run, group) for p, run in zip(places, runs, strict=True)
        }
        if any(name in value.free for value in values.values()):
            raise Unreadable(f"the family's arguments must be free of `{name}`", group)
        self.x, self.arguments = sym(name), list(values.values())
        values[sym("VARIABLE")] = self.x
        self.density, self.low, self.high, *self.conditions = (
            substitute(from_sympy(sp.sympify(part, strict=True), str), values)
            for part in (found.density, found.low, found.high, *found.conditions)
        )
        self.discrete, self.tex = bool(found.discrete), str(found.tex)
        for place, run in zip(places, runs, strict=True):
            self.tex = self.tex.replace(str(place), spelling(run))

    def steps(self, kernel: Node, context: Context, sign: Token) -> list[Step]:
        x, name = self.x, self.x.data
        if self.discrete != (name in context.integers):
            kind = "whole numbers" if self.discrete else "an interval"
            raise Unreadable(f"this family lives on {kind}; assume that of `{name}`", sign)
        less = "<=" if self.discrete else "<"
        support = [
            c for c in (compare(self.low, less, x), compare(x, less, self.high)) if c != TRUE
        ]
        # A density's values at the ends of its support do not matter.
        ends = [end for end in (self.low, self.high) if not (infinite(end) or self.discrete)]
        inside = context.given(*(compare(x, "!=", end) for end in ends))
        density = Node("cases", Node("and", *support), self.density, TRUE, ZERO)
        checks = [(c, context, "parameters") for c in self.conditions if c != TRUE]
        limits = [
            fact
            for fact in context.facts
            if name in fact.condition.free and fact.condition.op not in ("real", "integer")
        ]
        others = [f for f in context.facts if name not in f.condition.free]
        on_support = replace(context, facts=others).given(*support)
        checks += [(fact.condition, on_support, "support") for fact in limits]
        steps = [
            Step(_as_relation(c), where, purpose=why, family=self.tex) for c, where, why in checks
        ]
        shape = Relation(kernel, "propto", density, frozenset({name}))
        return [*steps, Step(shape, inside, purpose="density", family=self.tex)]


def _as_relation(condition: Node) -> Relation:
    if condition.op in ("and", "or"):
        return Relation(indicator(condition), ">", ZERO)
    return Relation(condition.args[0], condition.op, condition.args[1])
