"""What a page's code can tell the build. Outside a build these are harmless."""

import builtins
import os
import sys


def display(*values: object) -> None:
    """Show values at this point of the block's output."""
    show = getattr(builtins, "display", print)
    for value in values:
        show(value)


def depends_on(*paths: str | os.PathLike[str]) -> None:
    """Run the page again when these files or folders change, though Python never opens them."""
    for path in paths:
        os.stat(path)  # noqa: PTH116 - a misspelt name would otherwise protect nothing
        sys.audit("kernelbook.depends_on", path)


def never_cache() -> None:
    """Run the page's Python in every build."""
    sys.audit("kernelbook.never_cache")
