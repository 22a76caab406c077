"""Finds mathematics, inline values and references in the text between fences."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from kernelbook.document.dollars import INLINE_MATH
from kernelbook.document.page import (
    CJK,
    EMPHASIS_GUARD,
    Item,
    Page,
    Reference,
    Tex,
    Value,
    Verbatim,
)

_SAME_PARAGRAPH = r"(?:[^\n]|\n(?![ \t>]*\n))"
_LINE_START = r"^(?P<margin>[ \t>]*)"
_PIECE = re.compile(
    rf"""
    {_LINE_START}(?:
        \$\$[ \t]*\n(?P<block>(?:[^$]|\$(?!\$))++)\$\$
      | \\\[(?P<bracketed>{_SAME_PARAGRAPH}+?)\\\](?=[ \t]*$)
      | (?P<environment>\\begin\{{(?P<name>[a-z]+\*?)\}}.+?\\end\{{(?P=name)\}})
      | (?P<unclosed>\$\$)(?=[ \t]*$)
    )
  | (?=[$\\`<\[\]h])(?:
        \$\$(?P<display>{_SAME_PARAGRAPH}+?)\$\$
      | {INLINE_MATH}
      | \\\((?P<parenthesised>{_SAME_PARAGRAPH}{{1,2000}}?)\\\)
      | (?P<dollar>\\?\$)
      | \\.
      | (?P<ticks>`++)(?P<code>{_SAME_PARAGRAPH}+?)(?<!`)(?P=ticks)(?!`)
      | (?<!!)\[\]\((?P<path>[^()\#\n]*)\#(?P<id>[^()\s]+)\)
      | \]\([^()\s]*\)
      | <!--.*?-->
      | <(?P<raw>code|pre|script|style|textarea)\b.*?</(?P=raw)>
      | </?[a-zA-Z][\w:-]*(?:\s+[\w:-]+(?:=(?:"[^"]*"|'[^']*'))?)*\s*/?>
      | https?://[!-~]+
    )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_EMPHASIS = re.compile(r"(?<![*\\])(\*{1,3})(?![\s*])([^*]{1,1000}?)(?<![\s\\])\1(?!\*)")
_JAPANESE = re.compile(f"[{CJK}]")
_INLINE_VALUE = re.compile(r"\s*\{python\}\s*(\S.*?)\s*", re.DOTALL)


def scan_prose(text: str, line: int, page: Page, place: Callable[[Item], str]) -> str:
    """The text with a slot, made by `place`, for each thing of ours. `line` is where it starts."""
    counted = 0

    def replace(found: re.Match[str]) -> str:
        nonlocal line, counted
        line += text.count("\n", counted, found.start())
        counted = found.start()
        if found["id"]:
            label = place(Reference(line, unquote(found["path"].strip()), unquote(found["id"])))
            return f"[{label}{found[0][1:]}"
        if found["unclosed"]:
            page.report(line, "this `$$` is never closed; end the formula with `$$`")
        item = _item(found, line, text)
        return found[0] if item is None else (found["margin"] or "") + place(item)

    scanned = _PIECE.sub(replace, text)
    if _JAPANESE.search(scanned):
        return _EMPHASIS.sub(rf"\1{EMPHASIS_GUARD}\2{EMPHASIS_GUARD}\1", scanned)
    return scanned


def _item(found: re.Match[str], line: int, text: str) -> Item | None:
    if found["dollar"]:
        return Verbatim(line, "$")
    if found["code"]:
        value = _INLINE_VALUE.fullmatch(found["code"])
        return Value(line, _unquoted(value[1], found, text).replace("\n", " ")) if value else None
    if tex := found["block"]:
        return Tex(line + 1, _unquoted(f"\n{tex}", found, text)[1:], display=True)
    if tex := found["display"] or found["bracketed"] or found["environment"]:
        return Tex(line, _unquoted(tex, found, text), display=True)
    if tex := found["inline"] or found["parenthesised"]:
        return Tex(line, _unquoted(tex, found, text), display=False)
    return None


def _unquoted(content: str, found: re.Match[str], text: str) -> str:
    """Content without the `>` of the quotation that it stands in."""
    if "\n" not in content:
        return content
    opening = text[text.rfind("\n", 0, found.start()) + 1 : found.end()]
    depth = opening[: len(opening) - len(opening.lstrip(" \t>"))].count(">")
    return re.sub(rf"\n(?:[ \t]*>){{0,{depth}}}", "\n", content)
