"""The style sheet of a book."""

import re
from collections.abc import Iterator
from typing import Any

from pygments.formatters.html import HtmlFormatter

from kernelbook.render import assets

_RULE = re.compile(r"([^{}]+)(\{[^{}]*\})")
_SELECTOR = re.compile(r"(?:[^,(]|\((?:[^()]|\([^()]*\))*\))+")
_IS = re.compile(r":is\(([^()]*)\)")


def book_style() -> str:
    formatter: Any = HtmlFormatter(style="friendly")
    code = formatter.get_token_style_defs([".highlight", ".codehilite"])
    return "\n".join([assets.style_sheet(), *code, assets.read("book.css")])


def for_e_readers(css: str) -> str:
    """Many of them, and EPUBCheck, know neither `:is()` nor `:has()`."""

    def rewrite(rule: re.Match[str]) -> str:
        selectors = [plain for s in _SELECTOR.findall(rule[1]) for plain in _spelt_out(s.strip())]
        return f"\n{', '.join(selectors)} {rule[2]}" if selectors else ""

    return _RULE.sub(rewrite, re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL))


def _spelt_out(selector: str) -> Iterator[str]:
    if found := _IS.search(selector):
        for choice in found[1].split(","):
            yield from _spelt_out(selector.replace(found[0], choice.strip(), 1))
    elif ":has(" not in selector:
        yield selector
