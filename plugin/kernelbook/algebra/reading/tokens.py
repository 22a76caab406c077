"""TeX to tokens as the reader sees them: grouping that leaves no mark on the page is dissolved."""

import re
import unicodedata
from dataclasses import dataclass, field

from kernelbook.algebra.reading import vocabulary as words
from kernelbook.document import KernelbookError

MAX_LENGTH = 20_000
MAX_NESTING = 40

_LEXEME = re.compile(r"%[^\n]*|\\(?:operatorname|tag|hspace)\*|\\[a-zA-Z]+|\\.|:=|\.\.\.|\S", re.S)
_THOUSANDS = re.compile(r"(?<=\d)\{,\}\d")
_CONDITION = re.compile(r"\{\s*(if|for|when)\s*\$([^$%]+)\$\s*\}")
_ROW_SKIP = re.compile(r"\[\s*-?[\d.]+\s*(pt|em|ex|mm|cm|mu)\s*\]")


@dataclass
class Token:
    """`kind` is `name`, `digit`, `text`, `group` (brackets around `args[0]`) or `sign`.

    `gap` lists the layout before it: `,` a thin space, `q` a wide one, `&`, and `/` a new row.
    """

    text: str
    kind: str
    start: int
    end: int
    args: list[list["Token"]] = field(default_factory=list)
    gap: str = ""


class Unreadable(KernelbookError):
    """What is not understood, at a token. `located` adds the line and a pointer."""

    def __init__(self, message: str, token: Token) -> None:
        super().__init__(message)
        self.start = token.start

    def located(self, source: str) -> KernelbookError:
        before = source[: self.start].rpartition("\n")[2].lstrip()[-60:]
        line = before + source[self.start :].partition("\n")[0][:60]
        pointer = " " * len(before) + "^"
        offset = source.count("\n", 0, self.start)
        return KernelbookError(f"{self}\n{line}\n{pointer}", offset=offset)


def spelling(tokens: list[Token]) -> str:
    """One TeX spelling for all the ways to type the same thing."""
    text = ""
    for token in tokens:
        inner = [spelling(arg) for arg in token.args]
        if token.kind == "group":
            part = words.BRACKETS.get(token.text, token.text[0] + "…" + token.text[-1])
            part = part.replace("…", inner[0])
        elif token.text in "_^" and len(token.args[0]) == 1 and len(inner[0]) == 1:
            part = token.text + inner[0]
        else:
            part = token.text + "".join(f"{{{arg}}}" for arg in inner)
        text += " " * bool(re.search(r"\\[a-zA-Z]+$", text) and part[:1].isalpha()) + part
    return text


class Lexer:
    """`tokens` is the formula; `asides` are the equations written under or over braces."""

    def __init__(self, source: str) -> None:
        if len(source) > MAX_LENGTH:
            raise KernelbookError(f"a block takes at most {MAX_LENGTH:,} characters; split it")
        self._source = source
        self._lexemes = [_lexeme(m) for m in _LEXEME.finditer(source) if m[0][0] != "%"]
        self._at = self._depth = 0
        self.asides: list[list[Token]] = []
        self.tokens = _nest(self._until(None))

    def _peek(self) -> str:
        return self._lexemes[self._at].text if self._at < len(self._lexemes) else ""

    def _take(self, after: Token) -> Token:
        if self._peek() in ("", "}"):
            raise Unreadable(f"`{after.text}` needs something after it", after)
        self._at += 1
        return self._lexemes[self._at - 1]

    def _until(self, opener: Token | None) -> list[Token]:
        """Tokens up to the brace or `\\end` that closes `opener`."""
        closer = "" if opener is None else "}" if opener.text == "{" else r"\end"
        tokens: list[Token] = []
        while (text := self._peek()) != closer:
            if text in ("", "}", r"\end"):
                stray = self._lexemes[self._at] if text else opener
                assert stray is not None
                raise Unreadable(f"`{stray.text}` has no partner; balance it", stray)
            tokens += self._next(self._lexemes[self._at])
        self._at += 1
        for place, token in enumerate(tokens):
            if token.text in words.INFIX:
                halves = [_nest(tokens[:place]), _nest(tokens[place + 1 :])]
                start, end = tokens[0].start, tokens[-1].end
                return [Token(words.INFIX[token.text], "sign", start, end, halves)]
        return tokens

    def _raw(self, command: Token) -> str:
        """An argument that is not mathematics."""
        first = last = self._take(command)
        depth = int(first.text == "{")
        while depth:
            if not self._peek():
                raise Unreadable("`{` has no partner; balance it", first)
            last = self._lexemes[self._at]
            self._at += 1
            depth += (last.text == "{") - (last.text == "}")
        return self._source[first.end : last.start] if first.text == "{" else first.text

    def _next(self, after: Token) -> list[Token]:
        """One token with its arguments, or the contents of one group."""
        token = self._take(after)
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise Unreadable(f"more than {MAX_NESTING} levels of nesting; simplify it", token)
        tokens = self._expand(token)
        self._depth -= 1
        if len(tokens) == 1 and tokens[0].start == token.start:
            tokens[0].end = self._lexemes[self._at - 1].end
        return tokens

    def _expand(self, token: Token) -> list[Token]:
        text = token.text
        if text == "{":
            if _THOUSANDS.match(self._source, token.start):
                self._at += 2
                return [Token(",", "gap", token.start, token.end)]
            if self._peek() in (r"\rm", r"\bf", r"\cal"):
                font = r"\math" + self._take(token).text[1:]
                return _styled(font, self._until(token), token)
            return self._until(token)
        if text in words.ARITY:
            return self._command(token)
        if text in words.GAPS:
            if text == "\\\\" and (skip := _ROW_SKIP.match(self._source, token.end)):
                while self._peek() and self._lexemes[self._at].start < skip.end():
                    self._at += 1
            return [Token(words.GAPS[text], "gap", token.start, token.end)]
        if text in words.SILENT:
            return []
        if text in words.UNSEEN or text in words.COLOURS:
            if self._raw(token).strip().lower() in words.BLANK_COLOURS and text in words.COLOURS:
                raise Unreadable("this colour hides mathematics from the reader; remove it", token)
            return [Token("q", "gap", token.start, token.end)] * (text in words.WIDE_UNSEEN)
        if text in words.SIZES:
            return self._delimiter(token)
        if text in words.ACCENTS or text in words.FONTS:
            return _styled(text, self._next(token), token)
        if text in words.TEXTS:
            return self._condition_in_text(token) or [self._text(token)]
        if text in words.WRAPPERS:
            content = self._next(token)
            if "cancel" in text and any(part.text in words.RELATIONS for part in content):
                raise Unreadable(r"a relation that is struck out is not read; use `\neq`", token)
            return content
        if text in (r"\overset", r"\underset", r"\stackrel"):
            return self._stacked(token)
        if text in (r"\underbrace", r"\overbrace"):
            return self._braced(token)
        if text == r"\begin":
            return self._environment(token)
        if text == r"\not" and self._peek() == "=":
            self._take(token)
            token.text = "!="
        return [token]

    def _command(self, token: Token) -> list[Token]:
        degree: list[Token] = []
        if token.text == r"\sqrt" and self._peek() == "[":
            self._take(token)
            while self._peek() != "]":
                degree += self._next(token)
            self._take(token)
        token.args = [_nest(self._next(token)) for _ in range(words.ARITY[token.text])]
        token.args += [_nest(degree)] * bool(degree)
        marks = {mark.text for mark in token.args[0]}
        if token.text == "^" and marks == {"'"}:
            return token.args[0]
        return [token]

    def _delimiter(self, size: Token) -> list[Token]:
        token = self._take(size)
        side = words.SIZES[size.text]
        token.start = size.start
        if token.text == "." and side:
            token.text = side + "."
        elif token.text == "|" and side:
            token.text = side + "|"
        elif token.text not in (*words.OPENERS, *words.CLOSERS, "|", "/"):
            raise Unreadable(f"`{size.text}` needs a bracket or a bar after it", token)
        return [token]

    def _condition_in_text(self, token: Token) -> list[Token]:
        """The mathematics of `\\text{if $x > 0$}`, after its word."""
        if not (match := _CONDITION.match(self._source, token.end)):
            return []
        found = [Token(rf"\text{{{match[1]}}}", "text", token.start, token.end)]
        while self._lexemes[self._at].start < match.start(2):
            self._at += 1
        while self._peek() != "$":
            found += self._next(token)
        self._at += 2
        return found

    def _text(self, token: Token) -> Token:
        content = self._raw(token).strip()
        is_word = re.fullmatch(r"[A-Za-z][A-Za-z-]*", content) and content not in words.PROSE
        if is_word and (len(content) == 1 or self._peek() in ("(", "_", r"\left")):
            return _word(content, token)
        if "\\" + content in words.FUNCTIONS:
            return _word(content, token)
        return Token(rf"\text{{{content}}}", "text", token.start, token.end)

    def _stacked(self, token: Token) -> list[Token]:
        start = self._at
        self._raw(token)
        base = self._next(token)
        if len(base) == 1 and base[0].text in words.RELATIONS:
            return base
        if token.text == r"\underset" and len(base) == 1 and base[0].text in words.OPERATORS:
            resume, self._at = self._at, start
            script = Token("_", "sign", token.start, token.end, [_nest(self._next(token))])
            self._at = resume
            return [*base, script]
        raise Unreadable(f"`{token.text}` is understood only on a relation, such as `=`", token)

    def _braced(self, token: Token) -> list[Token]:
        """A brace under a product shows where it ends. Under a sum it makes no bracket."""
        content = self._next(token)
        if self._peek() == ("_" if token.text == r"\underbrace" else "^"):
            script = self._take(token)
            label = self._lexemes[self._at : self._at + 2]
            if len(label) == 2 and label[0].text == "{" and label[1].text in words.RELATIONS:
                self.asides.append(_nest([*content, *self._next(script)]))
            else:
                self._raw(script)
        if any(part.text in ("+", "-", *words.RELATIONS) for part in _nest(content)):
            return content
        return [Token(words.BRACED, "group", token.start, token.end, [_nest(content)])]

    def _environment(self, token: Token) -> list[Token]:
        name = self._raw(token).strip().rstrip("*")
        if name not in words.ENVIRONMENTS and name not in ("cases", "dcases"):
            raise Unreadable(f"the environment `{name}` is not understood; use `aligned`", token)
        if name in ("array", "alignat", "alignedat"):
            self._raw(token)
        content = self._until(token)
        self._raw(token)
        if name in words.ENVIRONMENTS:
            return content
        cells: list[list[Token]] = [[]]
        for part in content:
            if part.kind == "gap" and part.text == "/":
                cells += [[]] if len(cells) % 2 == 0 else [[], []] if cells[-1] else []
            elif part.kind == "gap" and part.text == "&" and len(cells) % 2:
                cells.append([])
            else:
                cells[-1].append(part)
        args = [_nest(cell) for cell in cells]
        return [Token(r"\cases", "sign", token.start, token.end, args if args[-1] else args[:-1])]


def _lexeme(match: re.Match[str]) -> Token:
    text = match[0]
    if len(text) == 1 and text.isalpha() and not text.isascii():
        text = words.GREEK_LETTERS.get(text, text)
    elif len(text) == 1 and unicodedata.east_asian_width(text) == "F":
        text = unicodedata.normalize("NFKC", text)
    text = r"\ " if text[0] == "\\" and text[1:].isspace() else words.SYNONYMS.get(text, text)
    is_name = (text.isascii() and text.isalpha()) or text in words.LETTERS
    kind = "name" if is_name else "digit" if text in tuple("0123456789") else "sign"
    return Token(text, kind, match.start(), match.end())


def _word(word: str, at: Token) -> Token:
    if "\\" + word in words.FUNCTIONS or "\\" + word in words.OPERATORS:
        return Token("\\" + word, "sign", at.start, at.end)
    if word in ("d", "e") or len(word) > 1:
        word = rf"\mathrm{{{word}}}"
    return Token(word, "name", at.start, at.end)


def _styled(style: str, content: list[Token], at: Token) -> list[Token]:
    """A letter or word with an accent or in another font, which makes it another name."""
    content = [token for token in content if token.kind != "gap"]
    if not content:
        return []
    plain = "".join(token.text for token in content)
    if words.FONTS.get(style) == r"\mathrm":
        if re.fullmatch(r"d(\\[a-zA-Z]+|[a-z])", plain) and plain != "df":
            return [_word("d", at), content[1]]
        if re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", plain):
            return [_word(plain, at)]
        return content
    style = words.FONTS.get(style) or words.ACCENTS[style]
    scripts = content[1:] if len(content) == 2 and content[1].text == "_" else []
    name = f"{style}{{{spelling(_nest(content[:1] if scripts else content))}}}"
    return [Token(name, "name", at.start, content[-1].end), *scripts]


def _nest(flat: list[Token]) -> list[Token]:
    """Gather brackets into groups, and attach layout to the token that follows it."""
    levels: list[list[Token]] = [[]]
    openers: list[Token] = []
    gap = ""
    for place, token in enumerate(flat):
        if token.kind == "gap":
            gap += token.text
            continue
        text = token.text if token.kind == "sign" else ""
        opened = openers[-1].text if openers else ""
        if text == "right." or (text == "left." and not _evaluates(flat[place + 1 :])):
            continue
        token.gap, gap = gap or token.gap, ""
        if text in words.OPENERS:
            if len(openers) > MAX_NESTING:
                raise Unreadable(f"more than {MAX_NESTING} levels of brackets; simplify it", token)
            openers.append(token)
            levels.append([])
        elif text in words.CLOSERS and (text != "right|" or opened in ("left|", "left.")):
            if text not in words.OPENERS.get(opened, ()):
                raise Unreadable("this bracket closes none of its kind; balance it", token)
            opener, inner = openers.pop(), levels.pop()
            shape = opener.text + text
            levels[-1].append(Token(shape, "group", opener.start, token.end, [inner], opener.gap))
        else:
            token.text = "|" if text == "right|" else token.text
            levels[-1].append(token)
    if openers:
        raise Unreadable("this bracket is never closed; balance it", openers[-1])
    return levels[0]


def _evaluates(rest: list[Token]) -> bool:
    """Whether a `\\left.` is closed by a bar, and so not half of a bracket split over rows."""
    depth = 0
    for token in rest:
        depth += (token.text in words.OPENERS) - (token.text in (*words.CLOSERS, "right."))
        if depth < 0:
            return token.text == "right|"
    return False
