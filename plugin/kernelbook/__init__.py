"""Markdown articles whose numbers are computed and whose equations are checked."""

from kernelbook.document import KernelbookError, Plot, Table, Text

__all__ = ["KernelbookError", "Plot", "Table", "Text"]
