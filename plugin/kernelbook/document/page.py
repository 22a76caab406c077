"""A Markdown page after scanning: its text, with a slot wherever we put something."""

import re
from pathlib import Path

from msgspec import Struct

from kernelbook.document.errors import Location, Problem
from kernelbook.document.fences import Block
from kernelbook.document.jobs import Outcome

# Slots are spelt in Unicode noncharacters, which no author types, Markdown passes through
# untouched, and heading ids drop.
SLOT = re.compile("\ufde0([\ufdd0-\ufdd9]+)\ufde1([\ufdd0-\ufdd9]+)\ufde2")
_DIGITS = "".join(chr(0xFDD0 + digit) for digit in range(10))
_HIDE, _SHOW = str.maketrans("0123456789", _DIGITS), str.maketrans(_DIGITS, "0123456789")

# Stands just inside `*…*`, so that emphasis may begin with 「 or end with 」.
EMPHASIS_GUARD = "\ufde3"

CJK = "\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003134f"


def slot(page: int, item: int) -> str:
    return f"\ufde0{page}\ufde1{item}\ufde2".translate(_HIDE)


def slot_numbers(found: re.Match[str]) -> tuple[int, int]:
    return int(found[1].translate(_SHOW)), int(found[2].translate(_SHOW))


class Fence(Struct):
    """A block at its place in a page. For a `use` fence, `block` is the one that it names."""

    line: int
    block: Block
    written_here: bool = True
    outcome: Outcome | None = None


class Value(Struct):
    """An inline `{python} …`."""

    line: int
    expression: str
    outcome: Outcome | None = None


class Tex(Struct):
    line: int
    tex: str
    display: bool


class Reference(Struct):
    line: int
    path: str
    id: str


class Verbatim(Struct):
    """Text that other Markdown extensions must not take for theirs."""

    line: int
    text: str


class Unreadable(Struct):
    """A fence that could not be read; a problem at `line` says why."""

    line: int
    id: str | None = None


Item = Fence | Value | Tex | Reference | Verbatim | Unreadable


class Page(Struct, eq=False, kw_only=True):
    number: int
    path: str  # within the docs folder, with forward slashes
    file: str  # as messages name it
    folder: Path
    article: str  # the path without its language, which translations share
    language: str
    markdown: str = ""
    items: list[Item] = []
    problems: list[Problem] = []

    def report(self, line: int, message: str, *, warning: bool = False) -> None:
        self.problems.append(Problem(Location(self.file, line), message, warning))

    def report_in(self, block: Block, offset: int | None, message: str) -> None:
        """Report a fault at a line of a block's body, or with no offset at its opening line."""
        line = block.location.line + (0 if offset is None else 1 + offset)
        self.problems.append(Problem(Location(block.location.file, line), message))

    def fences(self, language: str | None = None) -> list[Fence]:
        return [
            item
            for item in self.items
            if isinstance(item, Fence) and language in (None, item.block.language)
        ]
