"""Mends math-core's MathML for browsers: accents, brackets, and places to break a line."""

import re
from xml.etree.ElementTree import Element, fromstring, tostring

from kernelbook.render.tex_dialect import ROLE_COLOURS

_RELATIONS = frozenset("=∝≈∼<>≤≥≠≡≔⟹⟺⇒⇔")
_OPERATORS = frozenset("+−×⋅·⊗;,")
_TALL = frozenset({"mfrac", "mtable", "munderover", "munder", "msqrt", "mroot"})
_SCRIPTED = frozenset({"msub", "msup", "msubsup"})
_ROLES = {f"color:#{colour};": role for role, colour in ROLE_COLOURS.items()}
_ACCENTS = {"\u20d7": "→", "~": "˜", "^": "ˆ", "\u0302": "ˆ", **{sign: sign for sign in "¯ˆ˜ˇ˙¨˘"}}
_NEEDS_MENDING = re.compile("[′″‴]|<mover|<munder|<msqrt|<mo[^>y]*>[(\\[{|]|minsize|color:#0102")
_SMALL = {
    "^": dict(zip("0123456789+−ni′″†∗", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿⁱ′″†∗", strict=True)),
    "_": dict(zip("0123456789+−=aeijkmnpstx", "₀₁₂₃₄₅₆₇₈₉₊₋₌ₐₑᵢⱼₖₘₙₚₛₜₓ", strict=True)),
}
_SHORT = 11  # em: a formula this narrow fits any line
_PHONE = 17  # em: a formula wider than this has to break on a phone


def mend(mathml: str) -> str:
    # XML, and so EPUB, knows neither name.
    mathml = mathml.replace("&ApplyFunction;", "\u2061").replace("&InvisibleTimes;", "\u2062")
    if len(mathml) < 250 and not _NEEDS_MENDING.search(mathml):
        return mathml
    math = fromstring(mathml)
    for element in list(math.iter()):
        _mend_element(element)
    width = _width(math)
    if len(math) == 1 and math[0].tag == "mtable":
        if width > _PHONE and all(len(row) <= 2 for row in math[0]):
            math.set("class", "kb-stack")
            for row in math[0]:
                for cell in row:
                    _split_into_runs(cell)
    elif width > _SHORT and _split_into_runs(math):
        math.set("class", "kb-wrap")
    return tostring(math, encoding="unicode", short_empty_elements=False)


def plain_text(mathml: str) -> str:
    """A one-line reading, for titles, attributes and the search index."""
    return _read(fromstring(mathml)).translate(
        {0x2061: " ", 0x2062: None, 0x2063: None, 0xFE00: None}
    )


def _mend_element(element: Element) -> None:
    if role := _ROLES.get(element.get("style", "")):
        element.attrib = {"class": f"kb-{role}"}
    elif element.tag == "mo" and element.text in ("′", "″", "‴"):
        # The font's prime is raised already, so a superscript would raise it twice.
        prime = Element("mo", lspace="0", rspace="0", mathsize="130%")
        prime.text, element.text, element.tag = element.text, None, "mpadded"
        element.attrib = {"height": "0.5em", "depth": "0", "voffset": "-0.5em"}
        element.append(prime)
    elif element.tag in ("mover", "munder") and element[1].text == "\u0332":
        element.attrib = {"class": "kb-overline" if element.tag == "mover" else "kb-underline"}
        element.tag = "mrow"
        del element[1]
    elif element.tag == "mover" and element[1].text in _ACCENTS:
        _mend_accent(element[0], element[1])
    elif element.tag in _SCRIPTED and "minsize" in element[0].attrib:
        # As in `\Bigr)^2`. Chromium sizes a bracket only if its parent is a row.
        row = Element("mrow")
        row.append(element[0])
        element[0] = row
    elif element.tag == "msqrt":
        # Around a short letter, Chromium lets the sign hang far below the line.
        element.append(Element("mspace", height="0.65em"))
    elif _is_bracketed(element) and not any(_is_tall(inner) for inner in element.iter()):
        element[0].set("stretchy", "false")
        element[-1].set("stretchy", "false")


def _mend_accent(base: Element, accent: Element) -> None:
    """Chromium sets accents touching their base, and loses stretched ones at some sizes."""
    is_wide = accent.get("stretchy") == "true"
    accent.attrib = {
        "stretchy": "false",
        "class": "kb-vec" if accent.text == "\u20d7" else "kb-accent",
    }
    accent.text = _ACCENTS[accent.text or ""]
    if is_wide:
        accent.set("style", f"scale:{max(1.3, _width(base) * 2.4):.1f} 1")


def _is_bracketed(element: Element) -> bool:
    return (
        element.tag == "mrow"
        and len(element) > 2
        and element[0].text in ("(", "[", "{", "|")
        and element[-1].text in (")", "]", "}", "|")
        and not any("minsize" in end.attrib for end in (element[0], element[-1]))
    )


def _is_tall(element: Element) -> bool:
    return element.tag in _TALL or element.text in ("∑", "∏", "∫") or "minsize" in element.attrib


def _width(element: Element) -> float:
    """A rough width in em."""
    if element.tag == "mspace":
        return 1 if element.get("width", "0")[0] in "12" else 0
    if text := element.text:
        if element.tag == "mo":
            return 1.3 if text in _RELATIONS or text in "+−×⊗∑∏∫" else 0.4
        return sum(1 if character > "\u3000" else 0.55 for character in text)
    widths = [_width(child) for child in element]
    if element.tag == "mtable":
        columns: dict[int, float] = {}
        for row in element:
            for number, cell in enumerate(row):
                columns[number] = max(columns.get(number, 0), _width(cell))
        return sum(columns.values())
    if element.tag in ("mfrac", "munder", "mover", "munderover"):
        return max(widths)
    if element.tag in _SCRIPTED:
        return widths[0] + 0.7 * max(widths[1:])
    return sum(widths)


def _split_into_runs(parent: Element) -> bool:
    """Group children into rows between which a line may break, at the weakest joints that do."""
    runs = _runs(list(parent), frozenset())  # at wide spaces
    for marks in (_RELATIONS, _OPERATORS):
        fits = _SHORT if len(runs) == 1 and marks is _RELATIONS else _PHONE - 1
        runs = [
            piece
            for run in runs
            for piece in (_runs(list(run), marks) if _width(run) > fits else [run])
        ]
    parent[:] = runs
    return len(runs) > 1


def _runs(children: list[Element], marks: frozenset[str]) -> list[Element]:
    runs = [Element("mrow")]
    depth, after_gap = 0, False
    for child in children:
        sign = child.text if child.tag == "mo" and depth == 0 else None
        leads = sign in marks and sign not in (",", ";") and len(runs[-1]) > 0
        if leads and runs[-1][-1].tag == "mo" and runs[-1][-1].text not in tuple(")]}|!"):
            leads = False  # a sign, as in `= -1`
        if leads or (after_gap and child.tag != "mspace"):
            runs.append(Element("mrow"))
            after_gap = False
        if leads:
            child.set("form", "infix")
        runs[-1].append(child)
        if depth == 0 and child.tag == "mspace" and _width(child):
            after_gap = True
        after_gap |= sign in marks and sign in (",", ";")
        bracket = child[0] if child.tag in _SCRIPTED else child
        if len(bracket) == 1 and "minsize" in bracket[0].attrib:
            bracket = bracket[0]
        if bracket.tag == "mo":
            depth += (bracket.text in ("(", "[", "{")) - (bracket.text in (")", "]", "}"))
    return runs


def _read(element: Element) -> str:
    if element.text:
        return f" {element.text} " if element.text in _RELATIONS else element.text
    parts = [_read(child) for child in element]
    if element.tag == "mfrac":
        return "/".join(part if len(part) < 3 else f"({part})" for part in parts)
    if element.tag in ("msub", "munder", "msubsup", "munderover"):
        return parts[0] + _script(parts[1], "_") + "".join(_script(top, "^") for top in parts[2:])
    if element.tag == "msup":
        return parts[0] + _script(parts[1], "^")
    if element.tag == "msqrt":
        return f"√({''.join(parts)})"
    if element.tag == "mover" and parts[1] in ("¯", "ˆ"):
        return parts[0] + ("\u0304" if parts[1] == "¯" else "\u0302")
    return (" " if element.tag in ("mtable", "mtr") else "").join(parts)


def _script(text: str, sign: str) -> str:
    text, small = text.replace(" ", ""), _SMALL[sign]
    if all(character in small for character in text):
        return "".join(small[character] for character in text)
    return sign + (text if len(text) == 1 else f"({text})")
