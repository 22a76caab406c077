"""Finds mathematics, inline values and references in the text between fences."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from functools import cache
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
from kernelbook.engine.boundaries import boundaries

_SAME_PARAGRAPH = r"(?:[^\n]|\n(?![ \t>]*\n))"
_LINE_START = r"^(?P<margin>[ \t>]*)"
# A search for the end of a thing stops at the next such thing, so that it takes linear time.
_PIECE = re.compile(
    rf"""
    {_LINE_START}(?:
        \$\$[ \t]*\n(?P<block>(?:[^$]|\$(?!\$))++)\$\$
      | \\\[(?P<bracketed>(?:(?!\n[ \t>]*\\\[){_SAME_PARAGRAPH})+?)\\\](?=[ \t]*$)
      | (?P<environment>
            \\begin\{{(?P<name>[a-z]+\*?)\}}
            (?:(?!\n(?P=margin)\\begin\{{(?P=name)\}}).)+?
            \\end\{{(?P=name)\}}
        )
      | (?P<unclosed>\$\$)(?=[ \t]*$)
    )
  | (?=[$\\`<\[\]h])(?:
        \$\$(?P<display>{_SAME_PARAGRAPH}+?)\$\$
      | {INLINE_MATH}
      | \\\((?P<parenthesised>(?:(?!(?<!\\)\\\(){_SAME_PARAGRAPH})+?)\\\)
      | (?P<dollar>\\?\$)
      | \\.
      | (?P<ticks>`{{1,16}}+)(?!`)(?P<code>{_SAME_PARAGRAPH}+?)(?<!`)(?P=ticks)(?!`)
      | `+
      | (?<!!)\[\]\((?!<?\w+://)<?(?P<path>[^()\#\n]*)\#(?P<id>[^()\s>]+)>?\)
      | \]\([^()\s]*\)
      | (?P<comment><!--)
      | <(?P<raw>code|kbd|samp|pre|script|style|textarea|svg|math)(?=[\s>])
      | </?[a-zA-Z][\w:-]*(?:\s+[\w:-]+(?:=(?:"[^"]*"|'[^']*'))?)*\s*/?>
      | https?://[!-~]+
    )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_WITHIN_A_BLOCK = ("inline", "parenthesised", "code")
_EMPHASIS = re.compile(r"(?<![*\\])(\*{1,3})(?![\s*])([^*]{1,1000}?)(?<![\s\\])\1(?!\*)")
_JAPANESE = re.compile(f"[{CJK}]")
_INLINE_VALUE = re.compile(r"\s*\{python\}\s*(\S.*)", re.DOTALL | re.IGNORECASE)


def scan_prose(text: str, line: int, page: Page, place: Callable[[Item], str]) -> str:
    """The text with a slot, made by `place`, for each thing of ours. `line` is where it starts."""
    parts, counted, copied = [], 0, 0
    for found in _pieces(text):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        if found["unclosed"]:
            page.report(line, "this `$$` is never closed; end the formula with `$$`")
        if found["id"]:
            label = place(Reference(line, unquote(found["path"].strip()), unquote(found["id"])))
            parts += [text[copied:counted], f"[{label}{found[0][1:]}"]
        elif item := _item(found, line, text):
            parts += [text[copied:counted], found["margin"] or "", place(item)]
        else:
            continue
        copied = found.end()
    scanned = "".join(parts) + text[copied:]
    if _JAPANESE.search(scanned):
        return _EMPHASIS.sub(rf"\1{EMPHASIS_GUARD}\2{EMPHASIS_GUARD}\1", scanned)
    return scanned


def _pieces(text: str) -> Iterator[re.Match[str]]:
    last, edges = cache(text.rfind), cache(lambda: list(boundaries(text)))
    position = 0
    while found := _PIECE.search(text, position):
        start, position = found.span()
        if found["comment"] or found["raw"]:
            end = "-->" if found["comment"] else f"</{found['raw']}>"
            if last(end) >= position:
                position = text.index(end, position)
        elif (
            found.lastgroup in _WITHIN_A_BLOCK
            and ("\n" in found[0] or ("|" in found[0] and not found["code"]))
            and bisect(edges(), start) != bisect(edges(), position - 1)
        ):
            # What opened it is plain text after all.
            position = start + len(found["ticks"] or "$")
            if opening := _PIECE.match(text, start, position):
                yield opening
        else:
            yield found


def _item(found: re.Match[str], line: int, text: str) -> Item | None:
    if found["dollar"]:
        return Verbatim(line, "$")
    if found["code"]:
        value = _INLINE_VALUE.fullmatch(found["code"].rstrip())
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
