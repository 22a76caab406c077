"""Markdown articles whose numbers are computed and whose equations are checked."""

from kernelbook.authoring import depends_on, display, never_cache
from kernelbook.document import KernelbookError, Plot, Table, Text
from kernelbook.document.sliders import Slider, Sliders

__all__ = [
    "KernelbookError",
    "Plot",
    "Slider",
    "Sliders",
    "Table",
    "Text",
    "depends_on",
    "display",
    "never_cache",
]
