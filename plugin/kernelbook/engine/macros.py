"""Site macros. They are expanded once, so the checker and the typesetter see the same TeX."""

import re
from collections.abc import Mapping

from kernelbook.document import KernelbookError

MAX_EXPANSIONS = 10_000
MAX_LENGTH = 100_000

_COMMAND = re.compile(r"\\([a-zA-Z]+|.)", re.DOTALL)
_TOKEN = re.compile(r"\s*(\\[a-zA-Z]+|\\.|.)", re.DOTALL)


def expand(tex: str, macros: Mapping[str, str]) -> str:
    if not macros:
        return tex
    position = expansions = 0
    while found := _COMMAND.search(tex, position):
        if (body := macros.get(found[1])) is None:
            position = found.end()
            continue
        offset = tex.count("\n", 0, found.start())
        expansions += 1
        if expansions > MAX_EXPANSIONS or len(tex) > MAX_LENGTH:
            message = f"`{found[0]}` expands without end; a macro may not use itself"
            raise KernelbookError(message, offset=offset)
        arguments, end = [], found.end()
        for _ in range(max(map(int, re.findall(r"#([1-9])", body)), default=0)):
            if (argument := _argument(tex, end)) is None:
                message = f"`{found[0]}` lacks an argument; give it one in braces"
                raise KernelbookError(message, offset=offset)
            arguments.append(argument[0])
            end = argument[1]
        position = found.start()
        tex = tex[:position] + _joined([*_filled(body, arguments), tex[end:]])
    return tex


def _argument(tex: str, start: int) -> tuple[str, int] | None:
    depth, inside, position = 0, start, start
    while token := _TOKEN.match(tex, position):
        position = token.end()
        if depth == 0 and token[1] != "{":
            return None if token[1] == "}" or token[1].isspace() else (token[1], position)
        if depth == 0:
            inside = position
        depth += (token[1] == "{") - (token[1] == "}")
        if depth == 0:
            return tex[inside : token.start(1)], position
    return None


def _filled(body: str, arguments: list[str]) -> list[str]:
    pieces = re.split(r"#([1-9])", " ".join(body.split()))
    return [arguments[int(piece) - 1] if n % 2 else piece for n, piece in enumerate(pieces)]


def _joined(pieces: list[str]) -> str:
    """Pieces of TeX end to end, with no command swallowing the letters after it."""
    text = ""
    for piece in pieces:
        gap = piece[:1].isalpha() and re.search(r"\\[a-zA-Z]+\Z", text)
        text += f" {piece}" if gap else piece
    return text
