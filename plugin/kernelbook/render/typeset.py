"""TeX to MathML, at build time."""

import re
from functools import lru_cache

from math_core import LatexError, LatexToMathML

from kernelbook.document import KernelbookError
from kernelbook.render.mathml import mend, plain_text
from kernelbook.render.tex_dialect import MACROS, in_dialect, nesting_depth

MAX_LENGTH = 100_000
MAX_DEPTH = 100

_CONVERTER = LatexToMathML(macros=MACROS, fancy_error=False, allow_unreliable_rendering=True)


@lru_cache(maxsize=4096)
def typeset(tex: str, display: bool = False) -> str:
    if len(tex) > MAX_LENGTH or (len(tex) > MAX_DEPTH and nesting_depth(tex) > MAX_DEPTH):
        raise KernelbookError(
            f"a formula takes at most {MAX_LENGTH:,} characters, nested {MAX_DEPTH} deep; split it"
        )
    if "%" in tex:
        _refuse_percentages(tex, display)
    source = in_dialect(tex, display)
    try:
        return mend(_CONVERTER.convert_with_local_state(source, displaystyle=display))
    except LatexError as error:
        position, _, cause = str(error).partition(": ")
        offset = source.encode()[: int(position)].count(b"\n") if position.isdigit() else 0
        line = tex.split("\n")[min(offset, tex.count("\n"))].strip()
        remedy = (
            "Mend its spelling, or define it under `macros` in mkdocs.yml."
            if cause.startswith("Unknown command")
            else r"Mend the formula; for a plain dollar sign, write `\$`."
        )
        shown = re.sub(r"(?<=^.{120}).+", "…", line)
        raise KernelbookError(f"bad TeX: {cause} {remedy}\n{shown}", offset=offset) from None


def _refuse_percentages(tex: str, display: bool) -> None:
    """TeX would take the sign for a comment, and silently drop the rest of the line."""
    lines = tex.split("\n")
    for offset, line in enumerate(lines):
        found = re.match(r"((?:\\.|[^\\%])*+)%", line)
        if found and (found[1][-1:].isdigit() or (not display and offset == len(lines) - 1)):
            message = r"bad TeX: `%` starts a comment; for a percent sign, write `\%`"
            raise KernelbookError(message, offset=offset)


@lru_cache(maxsize=4096)
def as_text(tex: str) -> str:
    return plain_text(typeset(tex))
