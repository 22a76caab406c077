"""Japanese prose as it is meant to be read."""

import re

from kernelbook.document.page import CJK, EMPHASIS_GUARD

_INLINE_TAGS = r"(?:</?(?:strong|em|a|span|mark|b|i|dfn)\b[^>]*>)*"
_SLOT_EDGE = "\ufde0\ufde2"
_PUNCTUATION = "、。，．「」『』（）：；！？"
_BREAK = re.compile(
    r"<(pre|script|style|textarea)\b.*?</\1>"
    rf"|(?<=[{CJK}])({_INLINE_TAGS})[ \t]*\n[ \t]*(?={_INLINE_TAGS}[{CJK}])"
    rf"|(?<=[{_PUNCTUATION}])({_INLINE_TAGS})[ \t]*\n[ \t]*(?={_INLINE_TAGS}[\w{_SLOT_EDGE}])",
    re.DOTALL,
)
_JAPANESE = re.compile(f"[{CJK}]")


def join_lines(html: str) -> str:
    """A browser shows a line break as a space, which Japanese does not put between words."""
    if not _JAPANESE.search(html):
        return html
    html = html.replace(EMPHASIS_GUARD, "")
    return _BREAK.sub(lambda found: found[0] if found[1] else found[2] or found[3] or "", html)
