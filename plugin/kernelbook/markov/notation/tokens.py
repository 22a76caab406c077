"""TeX as people type it, reduced to the tokens that carry meaning."""

import re
import unicodedata
from dataclasses import dataclass

from kernelbook.document import KernelbookError
from kernelbook.markov.printing import GREEK

MAX_LENGTH = 1_000_000
MAX_DEPTH = 60

_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_PIECE = re.compile(
    rf"""
    (?P<surely>a\.s\.)
  | (?P<letter>[A-Za-z])
  | (?P<japanese>[ぁ-ヿ一-鿿]+)
  | (?P<skip>[ \t\r&~]+ | %[^\n]* | \\[,;:!>\ ] | \\(?:begin|end)\{{(?:
        align(?:ed)?|gather(?:ed)?|split|equation|multline|eqnarray)\*?\}}
      | \\begin\{{(?:array|alignat\*?|alignedat)\}}\{{[^{{}}]*\}}
      | \\end\{{(?:array|alignat\*?|alignedat)\}}
      | \\(?:tag\*?|label|(?:text)?color|[hv]?phantom)\s*{_BRACED}
      | \\(?:left|right)\.
      | \\(?:left|right|middle|[bB]igg?[lrm]?|(?:display|text)style|nonumber|notag|(?:no)?limits
          |math(?:bin|rel|op|ord|punct)|(?:thin|med|thick|en)space|boxed|allowbreak)(?![A-Za-z]))
  | (?P<newline>\n)
  | (?P<gap>\\\\(?:\[[-\d.]+[a-z]{{2}}\])? | \\q?quad(?![A-Za-z]) | \\hspace\*?\{{[^{{}}]*\}})
  | \\(?:text(?:rm|normal|it|sf|up)?|mbox)\s*(?P<text>{_BRACED})
  | (?P<font>\\(?:math(?:rm|sf|tt|it|bf|cal|bb|scr|frak)|operatorname|boldsymbol|bm
        |hat|widehat|tilde|widetilde|bar|overline|check|vec|dot))(?![A-Za-z])
      \s*(?:\{{\s*(?P<word>[^\W_]+|\\[A-Za-z]+|\.?\s*a\.\s?s\.?)\s*(?P<scripts>[_^][^{{}}]*)?\}}
          |(?P<single>[A-Za-z]|\\[A-Za-z]+))
  | \{{\\rm\s+(?P<roman>[A-Za-z]+)\s*\}}
  | (?P<sign>\\[A-Za-z]+ | \\. | :\s*= | -> | .)
    """,
    re.VERBOSE,
)
_SPELLINGS = {
    ";": r"； ⨟ ⨾ \fatsemi \semi",
    "⊗": r"\otimes",
    "∘": r"\circ",
    "→": r"\to \rightarrow \longrightarrow -> ⟶",
    ":": r"\colon ：",
    ":=": r"\coloneqq \coloneq \triangleq ≔",
    "=": r"＝ \equiv",
    ",": r"， 、 \land \wedge",
    ".": "。 ．",
    "(": r"（ [ \lparen \lbrack",
    ")": r"） ] \rparen \rbrack",
    "|": r"\mid \vert \lvert \rvert ∣ ｜",
    "∈": r"\in",
    "†": r"\dagger \dag",
    "'": r"′ ’ \prime",
    "!": "！",
    "¡": r"\textexclamdown",
    "∇": r"\nabla",
    r"\overset": r"\stackrel \underset",
    r"\underbrace": r"\overbrace",
}
_SIGNS = {each: sign for sign, spellings in _SPELLINGS.items() for each in spellings.split()}
_LETTERS = {f"\\{name}": f"\\{name}" for name in (*GREEK, "ell")} | {
    letter: f"\\{name}" for name, letter in GREEK.items()
}
_LETTERS |= {"∆": r"\Delta", r"\varDelta": r"\Delta"}
_PHRASES = {
    "a.s.": r"[-‐–]?\s*(a\.?\s?s\.?|a\.\s?e\.?|almost surely|ほとんど確実に?)",
    "deterministic": r"(is |are |は\s*)?(deterministic|決定的|決定論的|確定的)(である|です)?",
    ",": "and|where|with|let|かつ|ただし|および|,|、",
    ".": r"\.|。",
    "∈": "in",
    "¡": "¡",
    "!": "!",
    "-": "[-‐–]",
}
_QUALIFIES = re.compile(
    r"a\.\s?[se]\.|almost|ほとんど|deterministic|決定|\b(?:if|unless|when|not|for)\b|なら|とき|場合"
)


@dataclass(slots=True)
class Token:
    kind: str  # "name", "digit", "remark", "end", or the sign itself
    tex: str
    line: int
    start: int
    end: int
    after: str = ""  # "gap" after \quad or \\, or else "newline" after a line break


def tokens_of(source: str) -> list[Token]:
    if len(source) > MAX_LENGTH:
        raise KernelbookError(f"a block takes at most {MAX_LENGTH:,} characters; split it up")
    tokens = _without_plain_braces(_scan(source))
    last = tokens[-1] if tokens else Token("", "", 0, 0, 0)
    return [*tokens, Token("end", "", last.line, last.end, last.end)]


def _scan(source: str) -> list[Token]:
    tokens: list[Token] = []
    line, after = 0, ""
    for piece in _PIECE.finditer(source):
        if piece["gap"] or piece["newline"]:
            after = "gap" if piece["gap"] else after or "newline"
        elif piece["skip"] is None:
            for kind, tex in _meaning(piece):
                if kind not in ("{", "}"):
                    tokens.append(Token(kind, tex, line, *piece.span(), after))
                    after = ""
                else:
                    tokens.append(Token(kind, tex, line, *piece.span()))
        line += piece[0].count("\n")
    return tokens


def _meaning(piece: re.Match[str]) -> list[tuple[str, str]]:
    if letter := piece["letter"]:
        return [("name", letter)]
    if word := piece["surely"] or piece["japanese"]:
        return _text(word)
    if text := piece["text"]:
        return _text(text[1:-1].strip())
    if word := piece["roman"]:
        return [("name", rf"\mathrm{{{word}}}")]
    if font := piece["font"]:
        word = piece["word"] or piece["single"]
        if re.fullmatch(_PHRASES["a.s."], word) and "." in word:
            return [("a.s.", piece[0])]
        font = r"\mathrm" if font == r"\operatorname" else font
        scripts = [(token.kind, token.tex) for token in _scan(piece["scripts"] or "")]
        return [("name", f"{font}{{{_LETTERS.get(word, word)}}}"), *scripts]
    sign = re.sub(r"\s", "", piece["sign"])
    if not sign:
        return []
    if sign in _LETTERS:
        return [("name", _LETTERS[sign])]
    if sign not in _SIGNS and (script := unicodedata.decomposition(sign[0])[:4]) in (
        "<sub",
        "<sup",
    ):
        mark = "_" if script == "<sub" else "^"
        return [(t.kind, t.tex) for t in _scan(mark + unicodedata.normalize("NFKC", sign))]
    sign = _SIGNS.get(sign, sign)
    return [("digit" if sign in tuple("0123456789") else sign, sign)]


def _text(content: str) -> list[tuple[str, str]]:
    bare = re.sub(r"^[(（]\s*(.*?)\s*[)）]$", r"\1", content)
    if not bare:
        return []
    for kind, pattern in _PHRASES.items():
        if re.fullmatch(pattern, bare):
            return [(kind, kind if len(kind) == 1 else rf"\text{{{content}}}")]
    if qualified := re.fullmatch(rf"\$(.+)\$\s*{_PHRASES['a.s.']}", bare):
        return [*((t.kind, t.tex) for t in _scan(qualified[1])), ("a.s.", r"\text{-a.s.}")]
    # A remark is for the reader alone, so it may not hold anything that changes the claim.
    meaningful = _QUALIFIES.search(bare)
    if re.match("by |∵|.*より$", bare) or (bare != content and not meaningful):
        return [("remark", content)]
    if re.fullmatch("[A-Za-z0-9]+", content):
        return [("name", rf"\mathrm{{{content}}}")]
    return [("text" if meaningful else "name", rf"\text{{{content}}}")]


def _without_plain_braces(tokens: list[Token]) -> list[Token]:
    """Drop the braces that the reader cannot see, so that they cannot change the meaning."""
    closing = _closings(tokens)
    dropped: set[int] = set()
    for at, token in enumerate(tokens):
        if token.kind == r"\underbrace" and at + 1 in closing:
            end = closing[at + 1]
            dropped |= {at, at + 1, end}
            if end + 2 < len(tokens) and tokens[end + 1].kind in ("_", "^"):
                dropped.update(range(end + 1, closing.get(end + 2, end + 2) + 1))
        elif token.kind == "{":
            end = closing[at]
            is_argument = at > 0 and tokens[at - 1].kind in ("_", "^", r"\overset")
            has_script = end + 1 < len(tokens) and tokens[end + 1].kind in ("_", "^")
            has_inner_script = any(inner.kind in ("_", "^") for inner in tokens[at:end])
            if not is_argument and not (has_script and has_inner_script):
                dropped |= {at, end}
    return [t for at, t in enumerate(tokens) if at not in dropped and t.kind != "remark"]


def _closings(tokens: list[Token]) -> dict[int, int]:
    closing, opened, depth = {}, [], 0
    for at, token in enumerate(tokens):
        depth += (token.kind in ("(", "{")) - (token.kind in (")", "}"))
        if depth > MAX_DEPTH:
            raise KernelbookError(
                f"brackets nest over {MAX_DEPTH} deep; name a part with `markov define`",
                offset=token.line,
            )
        if token.kind == "{":
            opened.append(at)
        elif token.kind == "}":
            if not opened:
                raise KernelbookError("this `}` closes nothing; remove it", offset=token.line)
            closing[opened.pop()] = at
    if opened:
        raise KernelbookError("a `{` is never closed; add `}`", offset=tokens[opened[-1]].line)
    return closing
