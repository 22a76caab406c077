"""What a name in a formula refers to."""

import re
from typing import TYPE_CHECKING

from kernelbook.algebra.context import GENERIC
from kernelbook.algebra.reading import conditions, variables
from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.cursor import Cursor
from kernelbook.algebra.reading.names import INDEX_LETTERS, Definition, Family, Slot, stem
from kernelbook.algebra.reading.statements import has_relation, split
from kernelbook.algebra.reading.tokens import Token, Unreadable, spelling
from kernelbook.algebra.tree import NAMED, ONE, PI, Node, applied, exp, indicator, sym

if TYPE_CHECKING:
    from kernelbook.algebra.reading.expressions import Reader

CONSTANTS = {"e": exp(ONE), r"\mathrm{e}": exp(ONE), r"\pi": PI}
_STARS = (r"\cdot", r"\star", r"\dagger")


class Name:
    """A letter with its subscript, primes and stars, taken from the cursor."""

    def __init__(self, token: Token, cursor: Cursor) -> None:
        self.token = token
        self.marks = self._marks(cursor)
        if cursor.peek().text == "^" and cursor.peek(1).text == "_":  # `x^2_i` is `x_i^2`
            at, tokens = cursor.at, list(cursor.tokens)
            tokens[at], tokens[at + 1] = tokens[at + 1], tokens[at]
            cursor.tokens = tokens
        self.script = cursor.accept("_")
        self.marks += self._marks(cursor)
        self.base = token.text + self.marks
        self.unmarked = token.text + (spelling([self.script]) if self.script else "")
        self.spelling = self.unmarked + self.marks

    @staticmethod
    def _marks(cursor: Cursor) -> str:
        marks = ""
        while True:
            token = cursor.peek()
            if token.text != "'" and (token.text != "^" or spelling(token.args[0]) not in _STARS):
                return marks
            marks += spelling([cursor.take()]).replace(r"{\cdot}", "*")

    @property
    def indices(self) -> list[list[Token]]:
        """The subscript, split: `ij` and `i,j` are two indices, `i+1` is one."""
        tokens = self.script.args[0] if self.script else []
        runs = split(tokens, ",")[0]
        kinds = [token.kind for token in tokens]
        if len(runs) == 1 and set(kinds) <= {"name", "digit"} and kinds[:1] != ["digit"]:
            return [[token] for token in tokens]
        return runs

    @property
    def letters(self) -> tuple[str, ...]:
        return tuple(map(spelling, self.indices))

    @property
    def has_letter_subscript(self) -> bool:
        simple = [len(run) == 1 and run[0].kind == "name" for run in self.indices]
        plain = all(len(letter) == 1 or letter in words.LETTERS for letter in self.letters)
        distinct = len(set(self.letters)) == len(simple)
        return 0 < len(simple) < 4 and all(simple) and plain and distinct


def whole_name(tokens: list[Token]) -> Name | None:
    """The name that `tokens` spell, if they spell nothing more."""
    if not tokens or tokens[0].kind != "name":
        return None
    cursor = Cursor(tokens, tokens[0])
    name = Name(cursor.take(), cursor)
    return None if cursor.rest() else name


def reference(reader: "Reader", token: Token, cursor: Cursor) -> Node:
    if token.text in words.INDICATORS and (found := _indicator(reader, cursor)):
        return found
    name = Name(token, cursor)
    if call := _application(reader, name, cursor):
        return call
    following = cursor.peek()
    defined = reader.names.abbreviations.get(name.spelling)
    if following.text == "^":
        exponent = following.args[0]
        if defined and defined.square and spelling(exponent) == "2":
            cursor.take()
            reader.sources.update(dict.fromkeys(defined.sources))
            return defined.square
        if len(exponent) == 1 and exponent[0].text == "()" and len(exponent[0].args[0]) == 1:
            raise Unreadable("a power or a label? Drop the brackets, or use a subscript", following)
    found = value(reader, name)
    if reader.bound and found.op in NAMED and not reader.declaring:
        variables.check_untied(reader, {found.data}, frozenset(reader.bound), token)
    return found


def looks_applied(cursor: Cursor) -> bool:
    """Whether brackets follow that no product needs, as in `p(x)`, `p(\\sigma^2)` or `p(0)`."""
    group = cursor.peek()
    if group.text not in ("()", "[]") or group.gap or cursor.peek(1).text in ("^", "!", "_"):
        return False
    inner = group.args[0]
    name = whole_name(inner[:-1] if spelling(inner[-1:]) == "^2" else inner)
    return bool(name) or spelling(inner).replace(".", "").isdigit()


def _indicator(reader: "Reader", cursor: Cursor) -> Node | None:
    token = cursor.peek()
    inner = token.args[0] if token.text == "_" or token.kind == "group" else []
    if token.text == "_" and len(inner) == 1 and inner[0].kind == "group":
        if not has_relation(inner[0].args[0]) and cursor.peek(1).text == "()":
            cursor.take()
            return indicator(conditions.membership(reader, reader.argument(cursor.take()), inner))
        inner = inner[0].args[0]
    if not has_relation(inner):
        return None
    return indicator(conditions.condition(reader, inner, cursor.take()))


def value(reader: "Reader", name: Name) -> Node:
    names, text = reader.names, name.spelling
    if text in names.symbols and name.script and label([name.script]).free & reader.indices:
        raise Unreadable(
            f"`{text}` is declared as one number; declare a family to index it", name.token
        )
    if text in reader.bound or text in names.symbols:
        return sym(text)
    if definition := names.abbreviations.get(text):
        return _expand(reader, definition, {})
    if name.script and (member := _member(reader, name)):
        return member
    if text in CONSTANTS:
        return CONSTANTS[text]
    if reader.declaring:
        names.declare(text)
    elif text not in names.arguments or names.families_of(text):
        remedy = rf"add it to an `assume` block, as in `{text} \in \mathbb{{R}}`"
        if text in names.functions:
            remedy = "it is a function, so give its arguments"
        elif families := names.families_of(text):
            remedy = f"it is a family, so give an index, as in `{families[0].name}`"
        raise Unreadable(f"`{text}` is not declared; {remedy}", name.token)
    return sym(text)


def _member(reader: "Reader", name: Name) -> Node | None:
    names, letters = reader.names, name.letters
    if sequence := names.sequences.get((name.base, len(letters))):
        own = tuple(slot.spelling for slot in sequence.slots)
        indices = _indices(reader, name, own)
        return _expand(reader, sequence, dict(zip(map(sym, own), indices, strict=True)))
    family = names.family(name.base, letters)
    if reader.declaring and name.has_letter_subscript and _is_new(reader, family, letters):
        family = Family(name.spelling, name.base, letters)
        names.families.append(family)
        names.context.order.append(family.name)
        if f"{name.base}_1" in names.symbols and INDEX_LETTERS.issuperset(letters):
            raise Unreadable(
                f"`{name.base}_1` is already a name of its own; declare the family first",
                name.token,
            )
    labelled = any(
        not run or run[0].kind in ("text", "group") or run[0].text.startswith(r"\math")
        for run in name.indices
    )
    if family is None or labelled or (reader.declaring and letters == ("0",)):
        return None
    return Node("item", *_indices(reader, name, family.letters), data=family.name)


def _is_new(reader: "Reader", family: Family | None, letters: tuple[str, ...]) -> bool:
    """`x_j` and `x_n` belong to the family `x_i`, but `s_y` is not of the family `s_x`."""
    if family is None or family.letters == letters:
        return family is None
    known = INDEX_LETTERS.union(reader.bound, reader.names.context.integers)
    return not (INDEX_LETTERS.issuperset(family.letters) and known.issuperset(letters))


def _indices(reader: "Reader", name: Name, own: tuple[str, ...]) -> list[Node]:
    """A family's own letter stands for any index, unless it has a value here."""
    names, indices = reader.names, []
    for run, letter, usual in zip(name.indices, name.letters, own, strict=True):
        declared = letter in names.context.integers
        if reader.declaring:
            generic = letter == usual or (letter in INDEX_LETTERS and not declared)
        else:
            generic = letter == usual and not declared
        if generic and letter not in reader.indices:
            indices.append(sym(GENERIC + letter))
        else:
            indices.append(reader.read(run, name.token))
    return indices


def _expand(reader: "Reader", definition: Definition, changes: dict[Node, Node]) -> Node:
    assert definition.body is not None
    reader.sources.update(dict.fromkeys(definition.sources))
    # An abbreviation that holds `x_i` follows the `i` of the sum that it stands in.
    captured = {sym(GENERIC + letter): sym(letter) for letter in reader.indices}
    return applied(definition.body, captured | changes)


def arguments(group: Token) -> tuple[list[list[Token]], str]:
    """The arguments in brackets, and the signs between them."""
    tokens = group.args[0]
    paired = sum(token.text == "|" for token in tokens) % 2 == 0
    runs, signs = split(tokens, (",", ";") if paired else (",", ";", "|"))
    while r"\ldots" in (texts := [spelling(run) for run in runs])[1:-1]:
        dots = texts.index(r"\ldots", 1)
        first, comma = list_start(runs, dots), signs[dots]
        if any(sign.text != "," for sign in signs[first : dots + 1]):
            raise Unreadable("only commas may stand inside a list", comma)
        runs[first : dots + 2] = [[*runs[first], comma, *runs[dots], comma, *runs[dots + 1]]]
        del signs[first : dots + 1]
    return runs, "".join(sign.text for sign in signs)


def list_start(runs: list[list[Token]], dots: int) -> int:
    """The place of `x_1` in `a, x_1, x_2, \\ldots, x_n`."""
    first, last = whole_name(runs[dots - 1]), whole_name(runs[dots + 1])
    if not (first and last and first.script and last.script and first.base == last.base):
        raise Unreadable(r"write a list as `x_1, \ldots, x_n`", runs[dots][0])
    place = dots - 1
    while place and spelling(runs[place]) == re.sub(
        r"\d$", lambda digit: str(int(digit[0]) + 1), spelling(runs[place - 1])
    ):
        place -= 1
    return place


def _application(reader: "Reader", name: Name, cursor: Cursor) -> Node | None:
    names, order, ahead = reader.names, 0, 0
    key = name.spelling
    if key not in names.functions and set(name.marks) == {"'"} and not names.has_value(key):
        key, order = name.unmarked, len(name.marks)
    above = cursor.peek() if cursor.peek().text == "^" else None
    if above:
        ahead = 1
    group = cursor.peek(ahead)
    if group.text not in ("()", "[]"):
        return None
    runs, separators = arguments(group)
    is_value = names.has_value(key) or key in reader.bound
    is_value |= bool(name.script and names.family(name.base, name.letters))
    standard = words.STANDARD.get((key, len(runs))) if set(separators) <= {","} else None
    if key in names.functions:
        definition = _choose(reader, key, runs, separators, is_value, name.token)
        if definition is None:
            return None
    elif standard is None or (is_value and len(runs) == 1):
        if separators:
            raise Unreadable(f"the function `{key}` is not declared; `define` it", name.token)
        return None
    cursor.at += ahead + 1
    if above and [token.text for token in above.args[0]] == ["()"]:
        count = reader.argument(above)
        if count.op != "num" or count.data not in range(9):
            raise Unreadable("the order of a derivative must be a number up to 8", above)
        order, above = int(count.data), None
    elif above and (is_value or spelling(above.args[0]) == "-1"):
        raise Unreadable("this power has two readings; write it after the bracket", above)
    if key in names.functions:
        assert definition is not None
        values = [_fill(reader, *pair, group) for pair in zip(definition.slots, runs, strict=True)]
    else:
        values = [reader.read(run, group) for run in runs]
    point, variable = values[0], sym("'")
    if order:
        if len(runs) > 1 and separators[0] == ",":
            raise Unreadable(r"a prime needs one variable; use `\partial`", name.token)
        values[0] = variable
    if key in names.functions:
        assert definition is not None
        result = _call(reader, definition, values)
    else:
        assert standard is not None
        result = standard(*values)
    for remaining in reversed(range(order)):
        result = Node("diff", result, variable if remaining else point, data=variable.data)
    return result ** reader.argument(above) if above else result


def is_overloaded(key: str, separators: str) -> bool:
    """Whether the arguments' letters are part of the function's name."""
    return key in words.DENSITY_NAMES or ("|" in separators and key in ("f", "g", "h"))


def _choose(
    reader: "Reader", key: str, runs: list[list[Token]], separators: str, is_value: bool, at: Token
) -> Definition | None:
    """The function that these arguments select: `p(x)` is not `p(\\theta)`."""
    known = reader.names.functions[key]
    shaped = [d for d in known if d.separators == separators]
    by_letter = key in words.DENSITY_NAMES or len(shaped) > 1
    scored: dict[int, list[Definition]] = {}
    for definition in shaped:
        stems = {stem(slot.spelling) for slot in definition.slots}
        fits = [
            _fit(reader, slot, run, by_letter, stems if is_overloaded(key, separators) else set())
            for slot, run in zip(definition.slots, runs, strict=True)
        ]
        if is_overloaded(key, separators) and _is_transformed(definition, runs):
            continue
        if min(fits) >= 0:
            scored.setdefault(sum(fits), []).append(definition)
    best = scored[max(scored)] if scored else []
    if is_value and not separators:
        if not best:
            return None
        if max(scored) < 2:
            raise Unreadable(
                rf"`{key}` is both a number and a function; for a product write `{key} \cdot (…)`",
                at,
            )
    if len(best) == 1:
        return best[0]
    heads = ", ".join(f"`{definition.head}`" for definition in best or known)
    problem = "fit more than one of" if best else "fit none of"
    raise Unreadable(f"these arguments {problem} {heads}; declare or define this function", at)


def _is_transformed(definition: Definition, runs: list[list[Token]]) -> bool:
    """`p(\\sigma^2)` and `p(\\log \\sigma)` are densities, not values of `p(\\sigma)`."""
    for place, (slot, run) in enumerate(zip(definition.slots, runs, strict=True)):
        squared = spelling(run[-1:]) == "^2"
        name, letter = whole_name(run[:-1] if squared else run), stem(slot.spelling)
        is_variable = set(definition.separators[:place]) <= {","}
        bent = any(token.text in words.TRANSFORMS for token in run)
        if spelling(run) == slot.spelling or slot.prefix:
            continue
        if name and stem(name.spelling) == letter:
            is_mean = is_variable and (r"\bar" in name.spelling) != (r"\bar" in slot.spelling)
            if is_mean or squared != slot.spelling.endswith("^2"):
                return True
        elif is_variable and bent and sym(letter) in label(run).args:
            return True
    return False


def _fit(reader: "Reader", slot: Slot, run: list[Token], by_letter: bool, others: set[str]) -> int:
    """How well an argument suits a slot: 3 at best, and -1 for not at all."""
    text = spelling(run)
    if text == slot.spelling:
        return 3
    if slot.parameter is None or not text.startswith(slot.prefix):
        return -1
    run = split(run, "=")[0][-1]
    wanted = slot.spelling.removeprefix(slot.prefix)
    name = whole_name(run)
    if name is None:
        return int(any(token.text == stem(wanted) for token in run))
    if stem(name.spelling) == stem(wanted):
        return 2 if ("_" in name.spelling) == ("_" in wanted) else 1
    names = reader.names
    dummy = name.spelling in reader.bound and name.spelling not in names.symbols | names.arguments
    swapped = stem(name.spelling) in others
    return -1 if (by_letter and not dummy and not slot.prefix) or swapped else 0


def _fill(reader: "Reader", slot: Slot, run: list[Token], group: Token) -> Node:
    if slot.parameter is None:
        return label(run)
    if spelling(run) == slot.spelling and slot.spelling in reader.names.arguments:
        return sym(slot.spelling)
    return reader.read(split(run, "=")[0][-1] if slot.prefix else run, group)


def label(run: list[Token]) -> Node:
    """What a label such as `x_{1:n}` depends on: every letter in it."""
    letters = [sym(token.text) for token in run if token.kind == "name"]
    inner = [label(arg) for token in run for arg in token.args]
    return Node("label", *letters, *(letter for part in inner for letter in part.args))


def unknown(definition: Definition, values: list[Node]) -> Node:
    flat = [part for v in values for part in (v.args if v.op == "label" else (v,))]
    return Node("call", *flat, data=definition.head)


def _call(reader: "Reader", definition: Definition, values: list[Node]) -> Node:
    if definition.body is None:
        return unknown(definition, values)
    changes = {}
    for slot, given in zip(definition.slots, values, strict=True):
        if slot.parameter is None:
            continue
        changes[slot.parameter] = given
        if slot.parameter.op == given.op == "item" and slot.parameter.data == given.data:
            changes.update(zip(slot.parameter.args, given.args, strict=True))
    return _expand(reader, definition, changes)
