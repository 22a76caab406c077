"""`assume` and `define`."""

import re

from kernelbook.algebra.context import GENERIC, Fact, is_generic
from kernelbook.algebra.reading import conditions, references
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.cursor import Cursor
from kernelbook.algebra.reading.expressions import Reader
from kernelbook.algebra.reading.names import Definition, Names, Slot
from kernelbook.algebra.reading.references import Name, is_overloaded, whole_name
from kernelbook.algebra.reading.statements import has_relation, split, statements
from kernelbook.algebra.reading.tokens import Lexer, Token, Unreadable, spelling
from kernelbook.algebra.reading.variables import bounds
from kernelbook.algebra.tree import HALF, ONE, ZERO, Node, compare, outside_indices, substitute, sym


def source_of(tokens: list[Token], source: str) -> str:
    """The author's TeX of a run of tokens, without layout, fit to be typeset on its own."""
    text = source[tokens[0].start : max(token.end for token in tokens)]
    text = re.sub(r"(?<!\\)%.*", "", text)
    if "cases}" not in text:
        text = text.replace("\\\\", " ").replace("&", " ")
    depth = 0
    for character in text.replace(r"\{", "").replace(r"\}", ""):
        depth += (character == "{") - (character == "}")
        if depth < 0:
            text, depth = "{" + text, 0
    return " ".join((text + "}" * depth).split())


def assume(names: Names, source: str) -> None:
    pending = statements(Lexer(source).tokens)
    while pending:
        subjects = []
        while pending and not has_relation(pending[0]):
            subjects.append(pending.pop(0))
        if not pending:
            raise Unreadable("expected a condition on this, such as `> 0`", subjects[0][0])
        statement = pending.pop(0)
        _check_shared_bounds(statement, pending)
        statement = _with_listed_values(statement, pending)
        tex = source_of([*(subjects[0] if subjects else []), *statement], source)
        if statement[0].text == r"\forall":
            statement = statement[1:]
        for tokens in _for_each(subjects, statement):
            _assume(names, tokens, tex)


def _check_shared_bounds(statement: list[Token], pending: list[list[Token]]) -> None:
    if pending and "q" not in pending[0][0].gap and "/" not in pending[0][0].gap:
        (first, signs), (second, more) = (split(s, ("<", "<=")) for s in (statement, pending[0]))
        if len(signs) == len(more) == 1 and not whole_name(first[0]) and not whole_name(second[1]):
            raise Unreadable(
                r"do both bounds hold for both? Write each in full, with `\quad` between",
                pending[0][0],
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


def _for_each(subjects: list[list[Token]], statement: list[Token]) -> list[list[Token]]:
    """`a, b > 0` speaks of each, and `x_1, \\ldots, x_n > 0` of the family."""
    first = next(place for place, token in enumerate(statement) if token.text in words.RELATIONS)
    subjects, predicate = [*subjects, statement[:first]], statement[first:]
    if len(subjects) > 2 and spelling(subjects[-2]) == r"\ldots":
        ends = [whole_name(subjects[0]), whole_name(subjects[-1])]
        if ends[0] and ends[1] and ends[0].script and ends[0].base == ends[1].base:
            at = ends[0].script
            index = Token("_", "sign", at.start, at.end, [[Token("i", "name", at.start, at.end)]])
            subjects = [[ends[0].token, index]]
    return [subject + predicate for subject in subjects]


def _assume(names: Names, tokens: list[Token], tex: str) -> None:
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
        whole_family = subject.op == "item" and all(map(is_generic, subject.args))
        if part.op == "integer" and (subject.op == "sym" or whole_family or subject in patterns):
            names.context.integers.add(subject.data)
        names.context.facts.append(Fact(_generalise(names, part, patterns), tex))
    for name in {name for part in parts for name in part.free} & names.context.integers:
        _note_range(names, name, parts)


def _note_range(names: Names, name: str, parts: list[Node]) -> None:
    low, high = bounds(parts, name, whole=True)
    listed = parts[0] == Node("integer", sym(name)) and all(p.op in ("<", "<=") for p in parts[1:])
    between = len(parts) == 2 and low.op != "mul" and high.op != "inf"
    if (listed and len(parts) > 1) or between:
        names.ranges[name] = low, high


def _generalise(names: Names, fact: Node, patterns: list[Node]) -> Node:
    """A fact about `f(x)` or `x_i` holds for every argument or index that it uses only there."""
    args = [arg for call in patterns for arg in call.args]
    if fact.has("sum") and not fact.has("int"):  # as in Σ_x p(x | θ) = 1, for every θ
        heads = {d.head: d for known in names.functions.values() for d in known}
        calls = [node for node in fact.walk() if node.op == "call"]
        args += [
            a for c in calls for a in c.args if any(a == s.parameter for s in heads[c.data].slots)
        ]
    generic = {arg: sym(f"{GENERIC}{arg!r}") for arg in args}
    outside = outside_indices(fact)
    changes = {arg: new for arg, new in generic.items() if not arg.free & outside}
    fact = substitute(fact, changes)
    for letter in sorted(name for name in outside if GENERIC + name in fact.free):
        index = sym(GENERIC + letter)
        if letter in names.ranges:
            low, high = names.ranges[letter]
            beyond = compare(index, "<", low), compare(index, ">", high)
            fact = Node("or", *beyond, substitute(fact, {sym(letter): index}))
        elif letter in names.context.integers:
            fact = substitute(fact, {index: sym(letter)})
    return fact


def _function_head(tokens: list[Token]) -> tuple[Name, Token] | None:
    name = whole_name(tokens[:-1])
    return (name, tokens[-1]) if name and tokens[-1].text in ("()", "[]") else None


def _slots(reader: Reader, group: Token) -> tuple[tuple[Slot, ...], str]:
    names = reader.names
    runs, separators = references.arguments(group)
    slots = []
    for run in runs:
        if not run:
            raise Unreadable("an argument is missing here", group)
        *before, last = split(run, "=")[0]
        prefix = "".join(spelling(part) + "=" for part in before)
        squared = len(last) > 1 and spelling(last[-1:]) == "^2"
        name, parameter = whole_name(last[:-1] if squared else last), None
        if name and name.script and name.has_letter_subscript and names.families_of(name.base):
            parameter = references.value(reader, name)
        elif name and (name.spelling in names.symbols or not names.families_of(name.base)):
            plain = not name.script or all(t.kind != "sign" for t in name.script.args[0])
            parameter = sym(name.spelling) if plain else None
        slots.append(
            Slot(spelling(run), parameter**2 if parameter and squared else parameter, prefix)
        )
    parameters = [slot.parameter for slot in slots if slot.parameter]
    if len(set(parameters)) < len(parameters):
        raise Unreadable("a parameter is repeated here; give each its own letter", group)
    return tuple(slots), separators


def _declare_function(reader: Reader, side: list[Token]) -> Node | None:
    """Declare the unknown function that a side such as `p(x \\mid \\theta)` names."""
    head, names = _function_head(side), reader.names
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
        if known and (numeric or not is_overloaded(key, separators)):
            return None
        definition = Definition(text, None, (), *_slots(reader, group))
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


def define(names: Names, source: str) -> None:
    for statement in statements(Lexer(source).tokens):
        runs, signs = split(statement, words.RELATIONS)
        if [sign.text for sign in signs] != ["="] or not runs[0]:
            raise Unreadable(
                "a definition is `name = formula`; put commas between definitions, "
                "and further steps in a `check` block",
                signs[-1] if signs else statement[0],
            )
        reader, tex = Reader(names), source_of(statement, source)
        if head := _function_head(runs[0]):
            _define_function(reader, *head, runs[1], tex)
        else:
            _define_name(reader, runs[0], runs[1], tex)


def _define_function(reader: Reader, name: Name, group: Token, body: list[Token], tex: str) -> None:
    names, key = reader.names, name.spelling
    head = key + spelling([group])
    slots, separators = _slots(reader, group)
    known = names.functions.get(key, ())
    for other in known:
        twin = other.separators == separators and not is_overloaded(key, separators)
        if other.head == head or (twin and all(slot.parameter for slot in (*slots, *other.slots))):
            raise Unreadable(
                f"`{other.head}` already has a meaning; rename one, or start `assume fresh`",
                name.token,
            )
    parameters = [slot.parameter for slot in slots if slot.parameter]
    with reader.binding(*(n for p in parameters if p.op != "item" for n in p.free)):
        value = reader.read(body, group)
    renamed = []
    for slot in slots:
        parameter = slot.parameter
        if parameter and parameter.op == "pow":  # `N(x \mid \mu, \sigma^2)` takes the variance
            square = sym(slot.spelling)
            changes = {parameter: square, parameter.args[0]: square**HALF}
            value, parameter = substitute(value, changes), square
        # `p(x)` of a whole family, or `P(A)` of an event, takes no other argument.
        is_event = (
            key in words.DENSITY_NAMES and not slot.prefix and slot.spelling not in names.symbols
        )
        unused = parameter and not parameter.free & value.free
        is_label = unused and (is_event or names.families_of(slot.spelling))
        renamed.append(slot._replace(parameter=None if is_label else parameter))
    sources = (*reader.sources, tex)
    names.functions[key] = (*known, Definition(head, value, sources, tuple(renamed), separators))


def _define_name(reader: Reader, head: list[Token], body: list[Token], tex: str) -> None:
    names, first = reader.names, head[0]
    inverted = len(head) == 1 and first.text == r"\frac" and spelling(first.args[0]) == "1"
    cursor = Cursor(first.args[1] if inverted else head, first)
    name = Name(cursor.take(), cursor)
    rest = spelling(cursor.rest())
    if name.token.kind != "name" or rest not in ("", "^2"):
        raise Unreadable("the left of a definition is a name or a function's head", first)
    key = (name.base, len(name.letters))
    family = names.family(name.base, name.letters) if name.has_letter_subscript else None
    taken = names.has_value(name.spelling) or (family and family.letters == name.letters)
    indices = {letter for f in names.families for letter in f.letters}
    is_sequence = name.has_letter_subscript and all(
        letter in indices or not names.has_value(letter) for letter in name.letters
    )
    if taken or (is_sequence and key in names.sequences):
        raise Unreadable(
            f"`{name.spelling}` already has a meaning; rename one, or start `assume fresh`", first
        )
    with reader.binding(*name.letters * is_sequence):
        value = reader.read(body, head[-1])
    value = ONE / value if inverted else value
    definition = Definition(name.spelling, value, (*reader.sources, tex))
    if rest:
        definition = definition._replace(body=value**HALF, square=value)
    if is_sequence and value.free & set(name.letters):
        slots = tuple(Slot(letter, ZERO) for letter in name.letters)
        names.sequences[key] = definition._replace(slots=slots)
    else:
        names.abbreviations[name.spelling] = definition
