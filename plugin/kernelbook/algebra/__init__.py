"""A sound checker for mathematics, written in TeX or as SymPy expressions."""

from kernelbook.algebra.deadline import OutOfTime, time_limit
from kernelbook.algebra.printing import tex

__all__ = ["OutOfTime", "tex", "time_limit"]
