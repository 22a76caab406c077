"""Templates, and writing files without ever replacing one."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from kernelbook.document import KernelbookError


class Written(Struct):
    files: list[Path]
    notes: list[str]  # what else the user has to know


def template(name: str, **values: str) -> str:
    text = (Path(__file__).with_name("templates") / name).read_text(encoding="utf-8")
    for key, value in values.items():
        text = text.replace(f"@{key}@", value)
    return text


def refuse_existing(paths: Iterable[Path], remedy: str) -> None:
    if taken := [os.path.relpath(path) for path in dict.fromkeys(paths) if os.path.lexists(path)]:
        verb = "exists" if len(taken) == 1 else "exist"
        raise KernelbookError(
            f"{', '.join(taken)} {verb} already, so nothing was written; {remedy}"
        )


def create(files: dict[Path, str]) -> list[Path]:
    """All of them, or none."""
    made: list[Path] = []
    try:
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                made.append(path)
                file.write(text)
    except OSError as error:
        for path in made:
            path.unlink()
        raise KernelbookError(
            f"cannot write {error.filename}: {error.strerror}; choose another place"
        ) from None
    return made
