"""Numbers as people type them, read into arrays."""

import math
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import numpy as np
from flint import fmpq

from kernelbook.markov.models.arithmetic import EXACT, FLOAT, SYMBOLIC, Arithmetic, Array, each
from kernelbook.markov.models.errors import ModelError

_HUGE_EXPONENT = re.compile(r"[eE][-+]?0*[1-9][\d_]{4}")
_SIGNS = str.maketrans({"−": "-", "⁄": "/"})


def read_array(data: Any, what: str) -> tuple[Array, Arithmetic]:
    """A fresh array of the entries, and the narrowest arithmetic that holds them all."""
    if hasattr(data, "dtype") and data.dtype.kind == "f":
        return _finite(np.array(data, float), what), FLOAT
    raw = np.array(data.tolist() if hasattr(data, "tolist") else data, object)
    if set(map(type, raw.flat)) == {float}:
        return _finite(raw.astype(float), what), FLOAT
    array = each(lambda entry: fmpq(entry) if type(entry) is int else _read(entry, what), raw)
    kinds = set(map(type, array.flat))
    if kinds <= {fmpq}:
        return array, EXACT
    if kinds <= {fmpq, float}:
        return _finite(array.astype(float), what), FLOAT
    array = each(lambda entry: EXACT.export(entry) if type(entry) is fmpq else entry, array)
    return each(SYMBOLIC.export, array), SYMBOLIC


def _read(entry: Any, what: str) -> Any:
    if isinstance(entry, str | Decimal):
        entry = _fraction(str(entry), what)
    if isinstance(entry, Fraction | Rational):
        return fmpq(int(entry.numerator), int(entry.denominator))
    if isinstance(entry, Real) and math.isfinite(entry):
        return float(entry)
    if type(entry) is fmpq:
        return entry
    if hasattr(entry, "as_coeff_Mul") and entry.is_real is not False:
        if entry.is_number and not entry.is_real:
            raise ModelError(f"{what} holds {entry}; give finite real numbers")
        return entry
    if isinstance(entry, list | tuple | np.ndarray):
        raise ModelError(f"the rows of {what} differ in length; make them equal")
    raise ModelError(f"{what} holds {entry!r}; give finite real numbers or SymPy expressions")


def _fraction(text: str, what: str) -> Fraction:
    clean = unicodedata.normalize("NFKC", text).translate(_SIGNS).strip()
    if _HUGE_EXPONENT.search(clean):
        raise ModelError(f"{what} holds {text!r}; keep exponents under 10,000")
    try:
        top, slash, bottom = clean.removesuffix("%").partition("/")
        value = Fraction(top) / Fraction(bottom) if slash else Fraction(top)
    except (ValueError, ZeroDivisionError):
        raise ModelError(
            f'{what} holds {text!r}, which is not a number such as "1/6", "0.25" or "5%"; '
            "for a symbol, use sympy.Symbol"
        ) from None
    return value / 100 if clean.endswith("%") else value


def _finite(array: Array, what: str) -> Array:
    if not np.isfinite(array).all():
        raise ModelError(f"{what} holds {array[~np.isfinite(array)][0]}; give finite numbers")
    return array
