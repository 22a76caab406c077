"""Matrices and affine maps as TeX."""

import re
from collections.abc import Sequence
from typing import Any

from kernelbook.document import label_of
from kernelbook.markov.models.arithmetic import Array

_MAX_SHOWN = 10  # rows and columns; the rest become dots


def _entry_tex(entry: Any) -> str:
    text = str(label_of(entry)).strip("$")
    if isinstance(entry, float):
        return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text if entry else "0")
    return text


def _stacked(rows: Sequence[Sequence[str]]) -> str:
    if len(rows) == 1 and len(rows[0]) == 1:
        return rows[0][0]
    body = r" \\ ".join(" & ".join(row) for row in rows)
    return rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"


def matrix_tex(matrix: Array) -> str:
    """A matrix in brackets, or its only entry."""
    rows = [list(map(_entry_tex, row)) for row in matrix[:_MAX_SHOWN, :_MAX_SHOWN]]
    if matrix.shape[1] > _MAX_SHOWN:
        rows = [[*row, r"\cdots"] for row in rows]
    if matrix.shape[0] > _MAX_SHOWN:
        rows.append([r"\vdots"] * len(rows[0]))
    return _stacked(rows)


def affine_tex(coefficients: Array, inputs: Sequence[str]) -> str:
    """The map whose matrix and offset stand side by side in `coefficients`."""
    matrix, offset = coefficients[:, :-1], coefficients[:, -1:]
    if not matrix.any():
        return matrix_tex(offset)
    factor = matrix_tex(matrix)
    if matrix.size == 1 and getattr(matrix[0, 0], "is_Add", False):
        factor = rf"\left({factor}\right)"
    factor = {"1": "", "-1": "-"}.get(factor, factor + r"\,")
    linear = f"{factor} {_stacked([[name] for name in inputs])}".strip()
    if not offset.any():
        return linear
    constant = matrix_tex(offset)
    return f"{linear} {constant}" if constant.startswith("-") else f"{linear} + {constant}"
