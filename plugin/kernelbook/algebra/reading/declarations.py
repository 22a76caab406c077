"""`assume`: the names that a page may use, and what holds of them."""

from dataclasses import replace
from itertools import pairwise

from kernelbook.algebra.context import GENERIC, Fact, is_any_member
from kernelbook.algebra.reading import conditions, references
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.definitions import function_head, slots_of
from kernelbook.algebra.reading.expressions import Reader
from kernelbook.algebra.reading.names import INDEX_LETTERS, Definition, Listed, Names
from kernelbook.algebra.reading.references import is_overloaded
from kernelbook.algebra.reading.statements import (
    has_relation,
    is_qualifier,
    source_of,
    split,
    statements,
)
from kernelbook.algebra.reading.tokens import Lexer, Token, Unreadable, spelling
from kernelbook.algebra.reading.variables import bounds, flatten
from kernelbook.algebra.tree import (
    INF,
    Node,
    compare,
    infinite,
    joined,
    outside_indices,
    substitute,
    sym,
)


def assume(names: Names, source: str) -> None:
    tokens = Lexer(source).tokens
    written = statements(tokens)
    qualified = [pair for pair in pairwise(written) if is_qualifier(pair[1], tokens)]
    qualified += [(whole[:-1], whole[-1].args[0]) for whole in written if _is_qualified(whole)]
    for pair in qualified:
        _check_unrestricted(*pair)
    pending = [part for whole in written for part in _range_first(whole)]
    conditions.check_shared_bounds(pending)
    while pending:
        subjects = []
        while pending and not has_relation(pending[0]):
            subjects.append(pending.pop(0))
        if not pending:
            raise Unreadable("expected a condition on this, such as `> 0`", subjects[0][0])
        statement = pending.pop(0)
        _check_stray_values(subjects, statement, opens=bool(subjects) and subjects[0] == written[0])
        statement = _with_listed_values(statement, pending)
        tex = source_of([*(subjects[0] if subjects else []), *statement], source)
        if statement[0].text == r"\forall":
            statement = statement[1:]
        first = next(at for at, token in enumerate(statement) if token.text in words.RELATIONS)
        _assume_of_each(names, [*subjects, statement[:first]], statement[first:], tex)
    for statement, qualifier in qualified:
        _note_listed(names, source_of(statement, source), qualifier[0].text)


def _note_listed(names: Names, tex: str, letter: str) -> None:
    """`x_i > 0 \\quad (i = 2, \\ldots, n)` is the list `x_2, \\ldots, x_n > 0`."""
    index = sym(GENERIC + letter)
    for fact in names.context.facts if letter in names.ranges else ():
        if fact.tex.endswith(tex) and {member.args for member in fact.patterns} == {(index,)}:
            guarded = Node("or", *_beyond(index, *names.ranges[letter]), fact.condition)
            if fact.condition.op in words.COMPARISONS:
                names.listed[fact] = Listed(*names.ranges[letter], Fact(guarded, fact.tex))


def _range_first(statement: list[Token]) -> list[list[Token]]:
    """`x_i > 0 \\quad (i = 1, \\ldots, n)` is two statements."""
    if _is_qualified(statement):
        return [*statements(statement[-1].args[0]), statement[:-1]]
    return [statement]


def _is_qualified(statement: list[Token]) -> bool:
    *condition, last = statement
    bracketed = last.text == "()" and bool(last.gap)
    return bracketed and has_relation(condition) and has_relation(last.args[0])


def _check_stray_values(
    subjects: list[list[Token]], statement: list[Token], *, opens: bool
) -> None:
    """The `1` of `x = 0, 1, \\quad a > 0` belongs to what is before it, and is not a subject."""
    gaps = [bool(run[0].gap.strip(",")) for run in (*subjects, statement)]
    for place, subject in enumerate(subjects):
        lettered = any(t.kind == "name" or t.text == r"\ldots" for t in flatten(subject))
        if not lettered or not (opens or place or gaps[0] or not gaps[1]):
            raise Unreadable(
                r"which condition does this belong to? List values as `\in \{0, 1\}`", subject[0]
            )


def _check_unrestricted(statement: list[Token], qualifier: list[Token]) -> None:
    """`f(x) > 0 \\quad (x > 0)` would be taken for every argument."""
    heads = filter(None, map(function_head, split(statement, words.RELATIONS)[0]))
    arguments = {spelling(run) for _, group in heads for run in references.arguments(group)[0]}
    sides, signs = split(qualifier, words.COMPARISONS - {"="})
    if signs and not arguments.isdisjoint(map(spelling, sides)):
        raise Unreadable(
            "a condition on a function holds for all its arguments; drop this restriction",
            qualifier[0],
        )


def _with_listed_values(statement: list[Token], pending: list[list[Token]]) -> list[Token]:
    """Put `i = 1, \\ldots, n` together again."""
    texts = [spelling(run) for run in pending[:4]]
    if r"\ldots" not in texts or any(map(has_relation, pending[: texts.index(r"\ldots")])):
        return statement
    count = texts.index(r"\ldots") + 1
    if not any(token.text == "=" for token in statement):
        return statement
    count += count < len(pending) and not has_relation(pending[count])
    for run in pending[:count]:
        statement = [*statement, Token(",", "sign", run[0].start, run[0].start), *run]
    del pending[:count]
    return statement


def _assume_of_each(
    names: Names, subjects: list[list[Token]], predicate: list[Token], tex: str
) -> None:
    """`a, b > 0` speaks of each, and `x_1, \\ldots, x_n > 0` of the family `x_i`."""
    texts = [spelling(subject) for subject in subjects]
    if r"\ldots" not in texts[1:-1]:
        for subject in subjects:
            _assume(names, subject + predicate, tex)
        return
    dots = texts.index(r"\ldots", 1)
    start, last = references.list_start(subjects, dots), subjects[dots + 1]
    _assume_of_each(names, subjects[:start], predicate, tex)
    scripts = [next(token for token in run if token.text == "_") for run in (subjects[start], last)]
    low, high = (Reader(names, declaring=True).argument(script) for script in scripts)
    skips = start and texts[start - 1].startswith(texts[start].partition("_")[0] + "_")
    if skips or (low.free and not high.free):
        raise Unreadable(r"a list goes up in steps of 1, as `x_1, \ldots, x_n`", subjects[start][0])
    if high.op == "sym" and high.data not in names.context.integers:
        names.context.integers.add(high.data)
        names.context.facts.append(Fact(compare(low - 1, "<=", high), tex))
    index = replace(scripts[1], args=[[Token("i", "name", scripts[1].start, scripts[1].end)]])
    member = [index if token is scripts[1] else token for token in last]
    _assume(names, member + predicate, tex, (low, high))
    names.lists.add((low, high))
    if "i" not in names.symbols:  # `\sum_i` runs over the lists, as long as they are of one length
        names.ranges["i"] = low, high
        if len(names.lists) > 1:
            del names.ranges["i"]
    _assume_of_each(names, subjects[dots + 2 :], predicate, tex)


def _assume(
    names: Names, tokens: list[Token], tex: str, listed: tuple[Node, Node] | None = None
) -> None:
    sides = split(tokens, words.RELATIONS)[0]
    lettered = [side for side in sides if any(token.kind == "name" for token in side)]
    if (
        lettered
        and spelling(lettered[0]) in ("e", r"\pi")
        and (len(lettered) == 1 or any(token.text == r"\in" for token in tokens))
    ):
        names.declare(spelling(lettered[0]))
    reader = Reader(names, declaring=True)
    patterns = [call for side in sides if (call := _declare_function(reader, side))]
    arguments = {name for call in patterns for name in call.free} & names.arguments
    with reader.binding(*arguments, real=True):
        parts = conditions.conjuncts(conditions.condition(reader, tokens, tokens[0]))
    for part in parts:
        subject = part.args[0]
        whole = subject.op == "sym" or is_any_member(subject) or subject in patterns
        if part.op == "integer" and whole:
            names.context.integers.add(subject.data)
        fact = _per_index(names, _per_argument(names, part, patterns), tokens[0])
        if listed:  # `x_1, \ldots, x_n < θ` says nothing of the next one
            guarded = Node("or", *_beyond(sym(GENERIC + "i"), *listed), fact)
            if len(fact.free) > 2:
                fact = guarded
            elif part.op not in ("real", "integer"):
                names.listed[Fact(fact, tex)] = Listed(*listed, Fact(guarded, tex))
        names.context.facts.append(Fact(fact, tex))
    for name in {name for part in parts for name in part.free} & names.context.integers:
        _note_range(names, name, parts)


def _note_range(names: Names, name: str, parts: list[Node]) -> None:
    low, high = bounds(parts, name, whole=True)
    listed = parts[0] == Node("integer", sym(name)) and all(p.op in ("<", "<=") for p in parts[1:])
    between = len(parts) == 2 and low.op != "mul" and high.op != "inf"
    if (listed and len(parts) > 1) or between:
        names.ranges[name] = low, high
    elif name in names.ranges and infinite(names.ranges[name][1]):
        least = names.ranges[name][0]
        narrowed = not infinite(high) or (low.op == least.op == "num" and low.data > least.data)
        if narrowed:  # after `k \le n`, `\sum_k` no longer runs to ∞
            del names.ranges[name]


def _per_argument(names: Names, fact: Node, patterns: list[Node]) -> Node:
    """A fact about `f(x)` holds for every argument that it uses only there.

    `f(a) = 0` and `f(a) < f(b)` speak of single values, if `a` is a declared number.
    """
    calls = {node for node in fact.walk() if node.op == "call"}
    args = [arg for call in patterns for arg in call.args]
    if fact.has("sum") and not fact.has("int"):  # as in Σ_x p(x | θ) = 1, for every θ
        heads = {d.head: d for known in names.functions.values() for d in known}
        args += [
            a for c in calls for a in c.args if any(a == s.parameter for s in heads[c.data].slots)
        ]
    fixed = outside_indices(fact)
    compares = len({call.data for call in calls}) < len(calls)
    if (compares or (fact.op == "=" and len(calls) == 1)) and not fact.has("sum", "int"):
        fixed |= names.symbols
    return substitute(fact, {a: sym(f"{GENERIC}{a!r}") for a in args if not a.free & fixed})


def _per_index(names: Names, fact: Node, at: Token) -> Node:
    """A letter that stands for any index does so in the whole fact, as in `M_{ij} = M_{ji}`."""
    outside, beyond = outside_indices(fact), []
    subscripts = {arg for node in fact.walk() if node.op == "item" for arg in node.args}
    for letter in sorted(name for name in fact.free if GENERIC + name in fact.free):
        index, (low, high) = sym(GENERIC + letter), names.ranges.get(letter, (-INF, INF))
        shifted = any(letter in part.free and part.op != "sym" for part in subscripts)
        unranged = letter in INDEX_LETTERS & outside and letter not in names.context.integers
        if unranged or (shifted and (infinite(low) or infinite(high))):
            raise Unreadable(
                rf"for which `{letter}`? Assume `{letter} \in \{{1, \ldots, n\}}` before this",
                at,
            )
        if letter in names.ranges or letter not in outside:
            fact = substitute(fact, {sym(letter): index})
            beyond += _beyond(index, low, high)
        elif letter in names.context.integers:
            fact = substitute(fact, {index: sym(letter)})
    return joined("or", [*beyond, fact])


def _beyond(index: Node, low: Node, high: Node) -> list[Node]:
    ends = (("<", low), (">", high))
    return [compare(index, sign, end) for sign, end in ends if not infinite(end)]


def _declare_function(reader: Reader, side: list[Token]) -> Node | None:
    """Declare the unknown function that a side such as `p(x \\mid \\theta)` names."""
    head, names = function_head(side), reader.names
    if head is None:
        return None
    name, group = head
    runs, separators = references.arguments(group)
    key, text = name.spelling, spelling(side)
    known = names.functions.get(key, ())
    if (key, len(runs)) in words.STANDARD and key not in (r"\phi", r"\varphi", r"\psi"):
        return None
    if not separators and (names.has_value(key) or _is_compound(runs[0])):
        return None
    definition = next((d for d in known if d.head == text), None)
    if definition is None:
        numeric = any(run and run[0].kind == "digit" for run in runs)
        is_moment = name.token.text in words.MOMENTS  # `E[X]` says nothing of `E[2X]`
        if known and (numeric or not (is_moment or is_overloaded(key, separators))):
            return None
        slots, separators = slots_of(reader, group)
        if is_moment:
            slots = (slots[0]._replace(parameter=None), *slots[1:])
        definition = Definition(text, None, (), slots, separators)
        names.functions[key] = (*known, definition)
        names.context.order.append(text)
    if definition.body is not None:
        return None
    for slot in definition.slots:
        if slot.parameter and slot.parameter.op != "item":
            names.arguments |= slot.parameter.free
    with reader.binding(*names.arguments, real=True):
        return reader.read(side, group)


def _is_compound(run: list[Token]) -> bool:
    return any(token.text in ("+", "-", "/", r"\cdot", r"\frac") for token in run[1:])
