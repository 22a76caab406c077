"""`define`: abbreviations, families and functions."""

from kernelbook.algebra.context import GENERIC
from kernelbook.algebra.reading import references
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.cursor import Cursor
from kernelbook.algebra.reading.expressions import Reader
from kernelbook.algebra.reading.names import Definition, Names, Slot, stem
from kernelbook.algebra.reading.references import Name, is_overloaded, whole_name
from kernelbook.algebra.reading.statements import source_of, split, statements
from kernelbook.algebra.reading.tokens import Lexer, Token, Unreadable, spelling
from kernelbook.algebra.tree import (
    HALF,
    ONE,
    ZERO,
    Node,
    exp,
    substitute,
    sym,
)
from kernelbook.document import KernelbookError


def function_head(tokens: list[Token]) -> tuple[Name, Token] | None:
    name = whole_name(tokens[:-1])
    return (name, tokens[-1]) if name and tokens[-1].text in ("()", "[]") else None


def slots_of(reader: Reader, group: Token) -> tuple[tuple[Slot, ...], str]:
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


def define(names: Names, source: str) -> None:
    for statement in statements(Lexer(source).tokens):
        runs, signs = split(statement, words.RELATIONS)
        head = function_head(runs[0]) if runs[0] else None
        shape = " ".join(sign.text for sign in signs)
        if not runs[0] or not (shape == "=" or (head and shape == r"\propto")):
            raise Unreadable(
                r"a definition is `name = formula` or `p(x) \propto formula`; put commas "
                "between definitions, and further steps in a `check` block",
                signs[-1] if signs else statement[0],
            )
        reader, tex = Reader(names), source_of(statement, source)
        if head:
            _define_function(reader, *head, runs[1], tex, exact=shape == "=")
        else:
            _define_name(reader, runs[0], runs[1], tex)


def _define_function(
    reader: Reader, name: Name, group: Token, body: list[Token], tex: str, *, exact: bool
) -> None:
    names, key = reader.names, name.spelling
    head = key + spelling([group])
    slots, separators = slots_of(reader, group)
    known = names.functions.get(key, ())
    for other in known:
        twin = other.separators == separators and not is_overloaded(key, separators)
        if other.head == head or (twin and all(slot.parameter for slot in (*slots, *other.slots))):
            raise Unreadable(
                f"`{other.head}` already has a meaning; rename one, or start `assume fresh`",
                name.token,
            )
    try:
        value = _body(reader, slots, body, group)
    except Unreadable:  # the `x` of `N(x \mid \mu, v)` is one number, even beside a family `x_i`
        slots = tuple(
            slot._replace(parameter=sym(slot.spelling))
            if names.families_of(slot.spelling)
            else slot
            for slot in slots
        )
        value = _body(reader, slots, body, group)
    if not exact:
        value *= _constant(names, head, slots, separators, value)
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
        is_moment = name.token.text in words.MOMENTS  # `E[X]` says nothing of `E[2X]`
        is_label = unused and (is_event or is_moment or names.families_of(slot.spelling))
        renamed.append(slot._replace(parameter=None if is_label else parameter))
    sources = (*reader.sources, tex)
    names.functions[key] = (*known, Definition(head, value, sources, tuple(renamed), separators))


def _body(reader: Reader, slots: tuple[Slot, ...], body: list[Token], at: Token) -> Node:
    scalars = [s.parameter for s in slots if s.parameter and s.parameter.op != "item"]
    with reader.binding(*(name for parameter in scalars for name in parameter.free)):
        return reader.read(body, at)


def _constant(
    names: Names, head: str, slots: tuple[Slot, ...], separators: str, kernel: Node
) -> Node:
    """An unknown positive factor. It may depend on anything but the arguments before the bar."""
    count = len(separators) - len(separators.lstrip(",")) + 1
    variables: set[str] = set()
    depends: set[str] = set(kernel.free)
    for place, slot in enumerate(slots):
        families = {family.name for family in names.families_of(stem(slot.spelling))}
        own = set(slot.parameter.free if slot.parameter else ())
        if slot.parameter and slot.parameter.op == "item":
            own = {slot.parameter.data}
        elif families and own.isdisjoint(names.symbols | kernel.free):
            own = families
        (variables if place < count else depends).update(own)
    if not variables:
        raise KernelbookError(f"`{head}` has no variable for `\\propto`; define it with `=`")
    ranges = [f.condition for f in names.context.facts if f.condition.free & variables]
    depends |= {name for fact in ranges for name in fact.free if not name.startswith(GENERIC)}
    members = [s.parameter for s in slots[count:] if s.parameter and s.parameter.op == "item"]
    arguments = map(sym, sorted(depends - names.context.moving(frozenset(variables))))
    return exp(Node("call", *members, *arguments, data=rf"\log C[{head}]"))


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
