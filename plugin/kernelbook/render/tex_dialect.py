"""Rewrites the TeX that people type into the part of it that math-core knows."""

import re
from typing import get_args

from kernelbook.document import Role

# math-core takes no class names, so a role travels through it as a colour that nobody uses.
ROLE_COLOURS = {role: f"01020{number}" for number, role in enumerate(get_args(Role))}

MACROS = {
    "mbox": r"\text{#1}",
    "hbox": r"\text{#1}",
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "mathds": r"\mathbb{#1}",
    "mathbbm": r"\mathbb{#1}",
    "smash": "{#1}",
    "kbcolour": r"{\color[HTML]{#1}#2}",
}

# We number equations ourselves, so each numbered environment becomes its unnumbered kin.
_ENVIRONMENTS = {
    **dict.fromkeys(("split", "align", "alignat", "alignedat", "flalign", "eqnarray"), "aligned"),
    **dict.fromkeys(("gather", "multline"), "gathered"),
    **dict.fromkeys(("equation", "displaymath"), ""),
}
_GROUP = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
_COMMENT = re.compile(r"(\\.)|%.*")
_ENVIRONMENT = re.compile(rf"\\(begin|end)\s*\{{({'|'.join(_ENVIRONMENTS)})\*?\}}")
_COLUMN_COUNT = re.compile(r"(\\begin\s*\{align(?:ed)?at\*?\})\s*\{\d\}")
_UNSEEN = re.compile(
    r"\\label\s*\{[^{}]*\}|\\(?:nonumber|notag|allowbreak)(?![a-zA-Z])|(?<=\\smash)\[[bt]{1,2}\]"
)
_ROW_GAP = re.compile(r"\\\\\*?\[\s*-?[\d.]+\s*(?:pt|em|ex|mm|cm|in|mu)\s*\]")
_LAST_BREAK = re.compile(r"\\\\\s*(?=\\end\b|\Z)")
_TAG = re.compile(rf"\\tag(\*?)\s*{_GROUP}")
_TEXT = re.compile(rf"\\(?:text|mbox)\s*{_GROUP}")
_ROLE = re.compile(rf"\\(textcolor|color)\s*\{{({'|'.join(ROLE_COLOURS)})\}}")
# A `!` with nothing to its left is no factorial, and a `;` spaced on both sides is composition.
_MARKOV_SIGN = re.compile(
    rf"\\text[a-z]*\s*{_GROUP}"
    r"|(?P<lead>(?:\\otimes|\\circ|[=;⊗])\s*)!|(?P<then>(?<=\s);(?=\s))(?P<next>\s*!)?"
)
_STRUCTURE = re.compile(r"\\begin\b|\\end\b|\\.|[{}&]", re.DOTALL)


def in_dialect(tex: str, display: bool) -> str:
    if "%" in tex:
        tex = _COMMENT.sub(lambda found: found[1] or "", tex)
    if "$" in tex:
        tex = _TEXT.sub(_lift_math_from_text, tex)
    if "eqnarray" in tex:
        tex = re.sub(r"&\s*(=|<|>|\\[a-z]+)\s*&", r"&\1 ", tex)
    tex = _ENVIRONMENT.sub(_rename, _COLUMN_COUNT.sub(r"\1", _UNSEEN.sub("", tex)))
    tex = _LAST_BREAK.sub("", _ROW_GAP.sub(r"\\\\", tex))
    tex = _TAG.sub(lambda tag: rf"\qquad{_text(tag[2] if tag[1] else f'({tag[2]})')}", tex)
    tex = _ROLE.sub(lambda found: _role_colour(found[1], ROLE_COLOURS[found[2]]), tex)
    if "!" in tex or " ; " in tex:
        tex = _MARKOV_SIGN.sub(_space_markov_sign, tex)
    if "\\\\" in tex or (display and "&" in tex):
        # math-core would run bare rows together, and so show another formula.
        marks = _outermost_marks(tex)
        if rows := "aligned" if "&" in marks else "gathered" if "\\\\" in marks else "":
            return rf"\begin{{{rows}}}{tex}\end{{{rows}}}"
    return tex


def nesting_depth(tex: str) -> int:
    depth = deepest = 0
    for token in re.findall(r"\\(?:left|right|begin|end)\b|\\.|[{}]", tex):
        depth += token in ("{", r"\left", r"\begin")
        depth -= token in ("}", r"\right", r"\end")
        deepest = max(deepest, depth)
    return deepest


def _role_colour(command: str, colour: str) -> str:
    return rf"\color[HTML]{{{colour}}}" if command == "color" else rf"\kbcolour{{{colour}}}"


def _space_markov_sign(found: re.Match[str]) -> str:
    if found["then"]:
        return r"\mathbin{;}" + (found["next"] or "").replace("!", r"\mathord{!}")
    return rf"{found['lead']}\mathord{{!}}" if found["lead"] else found[0]


def _rename(found: re.Match[str]) -> str:
    name = _ENVIRONMENTS[found[2]]
    return rf"\{found[1]}{{{name}}}" if name else ""


def _lift_math_from_text(found: re.Match[str]) -> str:
    return "{" + _text(found[1]) + "}"


def _text(content: str) -> str:
    pieces = re.split(r"(?<!\\)\$", content)
    return "".join(
        f"{{{piece}}}" if number % 2 else rf"\text{{{piece}}}"
        for number, piece in enumerate(pieces)
    )


def _outermost_marks(tex: str) -> set[str]:
    depth, marks = 0, set()
    for token in _STRUCTURE.findall(tex):
        depth += (token in ("{", r"\begin")) - (token in ("}", r"\end"))
        if depth == 0:
            marks.add(token)
    return marks
