"""A block's Python, highlighted."""

from functools import lru_cache

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

_FORMATTER = HtmlFormatter(wrapcode=True, cssclass="highlight kb-source")


@lru_cache(maxsize=4096)
def code_html(source: str) -> str:
    return highlight(source, PythonLexer(), _FORMATTER).strip()
