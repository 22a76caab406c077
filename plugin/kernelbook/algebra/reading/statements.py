"""Where one statement ends and the next begins, and which words are only remarks."""

import re
from collections.abc import Collection
from itertools import pairwise

from kernelbook.algebra.reading import vocabulary as words
from kernelbook.algebra.reading.tokens import Token, Unreadable

_JOINING = frozenset({"+", "-", r"\cdot", "/"}) | words.RELATIONS
_WORD = re.compile(r"^[(（\[]?\s*(\$[^$]*\$|[^\W\d_])")


def split(tokens: list[Token], at: Collection[str]) -> tuple[list[list[Token]], list[Token]]:
    """The runs between the signs in `at`, and those signs."""
    runs: list[list[Token]] = [[]]
    signs = []
    for token in tokens:
        if token.text in at:
            runs.append([])
            signs.append(token)
        else:
            runs[-1].append(token)
    return runs, signs


def prose(token: Token) -> str:
    """The words of a `\\text`, without the punctuation around them."""
    if token.kind != "text":
        return ""
    return token.text.removeprefix(r"\text{").removesuffix("}").strip(" ,.:~、。")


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


def has_relation(tokens: list[Token]) -> bool:
    return any(token.text in words.RELATIONS for token in tokens)


def is_qualifier(statement: list[Token], tokens: list[Token]) -> bool:
    """Whether the statement follows a word such as `for`, and so says where another holds."""
    return any(
        after is statement[0] and prose(word) in words.QUALIFIERS
        for word, after in pairwise(tokens)
    )


def statements(tokens: list[Token]) -> list[list[Token]]:
    """Split at commas, and at rows or wide gaps that lie between two relations."""
    found: list[list[Token]] = [[]]
    tokens, reasons = _without_reasons(_without_remarks(tokens))
    for place, token in enumerate(tokens):
        following = tokens[place + 1] if place + 1 < len(tokens) else None
        is_point = token.text == "." and following and not following.gap
        if token.text == "," and _groups_digits(tokens[place - 1 : place + 4]):
            raise Unreadable("one number or two? Write `1{,}000`, or put a space here", token)
        if token.text in (",", ";") and _is_conditioning(found[-1], tokens[place:]):
            found[-1].append(token)
        elif token.text in (",", ";", ".") and not is_point:
            if not (following and following.text in words.RELATIONS):
                found.append([])
        elif prose(token) in words.CONJUNCTIONS or token.text in (r"\land", r"\wedge"):
            found.append([])
        elif _starts_anew(found[-1], tokens, place):
            found.append([token])
        else:
            found[-1].append(token)
    found += [statement for reason in reasons for statement in statements(reason)]
    return [statement for statement in found if statement]


def _groups_digits(around: list[Token]) -> bool:
    """Whether the second token is the comma of `1,000`."""
    digits = [token.kind == "digit" for token in around]
    return digits[:5] == [True, False, True, True, True] and around[1].end == around[2].start


def _is_conditioning(before: list[Token], after: list[Token]) -> bool:
    """Whether this is inside the `\\mu \\mid x, y` that comes before a `\\sim`."""
    relation = next((token.text for token in after if token.text in words.RELATIONS), "")
    return relation == r"\sim" and not has_relation(before) and len(split(before, "|")[1]) == 1


def _starts_anew(current: list[Token], tokens: list[Token], place: int) -> bool:
    token = tokens[place]
    if not token.gap.strip(",") or not has_relation(current) or current[-1].text in _JOINING:
        return False
    if token.text in _JOINING - {"-"}:
        return False
    row = [token]
    for later in tokens[place + 1 :]:
        if "/" in later.gap or later.text == ",":
            break
        row.append(later)
    if not has_relation(row):
        return False
    layout = token.gap.rpartition("/")[2]
    if token.text == "-" and layout:
        if "/" in token.gap and "q" in layout:
            return False
        raise Unreadable(
            "this may continue the formula or start a new one; end the one before with a comma, "
            r"or indent a continuation with `\quad`",
            token,
        )
    return True


def _without_remarks(tokens: list[Token]) -> list[Token]:
    """Drop words that stand apart at the end of a row. Any other text is refused later."""
    kept = []
    for place, token in enumerate(tokens):
        rest = tokens[place + 1 : place + 3]
        if rest and rest[0].text in (",", "."):
            rest = rest[1:]
        ends_row = not rest or "/" in rest[0].gap
        if not (ends_row and place and _is_remark(token, tokens[place - 1])):
            kept.append(token)
    return kept


def _without_reasons(tokens: list[Token]) -> tuple[list[Token], list[list[Token]]]:
    """The `t < b` of `\\quad \\text{since } t < b` is a statement of its own, and is checked."""
    kept: list[Token] = []
    reasons: list[list[Token]] = []
    current = kept
    for token in tokens:
        current = kept if "/" in token.gap else current
        gives_reason = prose(token).lower() in words.REASONS or token.text == r"\because"
        if gives_reason and token.gap.strip(",") and kept and kept[-1].text not in _JOINING:
            reasons.append(current := [])
        else:
            current.append(token)
    return kept, reasons


def _is_remark(token: Token, before: Token) -> bool:
    if before.text in _JOINING or before.text in words.FUNCTIONS:
        return False
    apart = bool(token.gap.strip(",")) or before.text in (",", ".")
    if token.kind == "group" and token.args[0] and apart:
        first = token.args[0][0]
        restricts = prose(first) in words.QUALIFIERS and has_relation(token.args[0])
        return first.text == r"\because" or (_is_words(prose(first)) and not restricts)
    text = prose(token)
    return _is_words(text) and (apart or text[0] in "(（")


def _is_words(text: str) -> bool:
    """Prose that explains, as against a condition or a piece of the formula set as text."""
    outside = re.sub(r"\$[^$]*\$", "", text)
    has_word = re.search(r"[^\W\d_]{2}", re.sub(r"\\[a-zA-Z]+", "", outside))
    first = re.split(r"\W+", text.lstrip("(（[ "))[0].lower()
    continues = first in ("plus", "minus", "times", "const", "constant", "if", "unless", "not")
    continues |= first == "for" and bool(re.search(r"[<>]|\\(in|[lgn]eq?)\b", text))
    return bool(_WORD.match(text) and has_word and not continues and not set("=<>+") & set(outside))
