"""Where Markdown starts a new heading, list item or table cell. No inline thing spans two."""

import re
from collections.abc import Iterator

LIST_MARKER = re.compile(r"(?:[-*+:]|\d+[.)])[ \t]+")
HEADING = re.compile(r"#{1,6}[ \t]")

_PIPE = re.compile(r"(?<!\\)\|")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ \t|:-]+")


def boundaries(text: str) -> Iterator[int]:
    """Their positions, in order."""
    lines = text.split("\n")
    contents = [line.lstrip(" \t>") for line in lines]
    start, after_gap, item_column, cells = 0, True, -1, 0
    for line, content, following in zip(lines, contents, [*contents[1:], ""], strict=True):
        column = len(line) - len(content)
        if not content:
            item_column, cells = -1, 0
        elif after_gap and _TABLE_RULE.fullmatch(following):
            cells = len(_inner_pipes(following)) + 1
        # Only in a list does a line that starts with a minus sign start an item.
        if LIST_MARKER.match(content) and (after_gap or column <= item_column):
            item_column = column
            yield start
        elif cells:
            yield start
            # A row with more pipes than it needs has some in its formulas, as in `$p(x|y)$`.
            if len(pipes := _inner_pipes(content)) == cells - 1:
                yield from (start + column + pipe for pipe in pipes)
        after_gap = not content
        if HEADING.match(content):
            after_gap = True
            yield from (start, start + len(line))
        start += len(line) + 1


def _inner_pipes(row: str) -> list[int]:
    return [pipe.start() for pipe in _PIPE.finditer(row, 1, len(row.rstrip()) - 1)]
