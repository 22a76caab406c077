"""SymPy's suggestions. None is trusted: the caller verifies each in the normal form."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from kernelbook.algebra.deadline import OutOfTime, time_limit
from kernelbook.algebra.proving import forms
from kernelbook.algebra.proving.bridge import to_tree
from kernelbook.algebra.proving.forms import Form, Stuck
from kernelbook.algebra.proving.masks import (
    POS,
)
from kernelbook.algebra.proving.scope import Scope
from kernelbook.algebra.tree import Node

PATIENCE = 3.0  # seconds of processor time


def antiderivative(inner: Scope, form: Form) -> Node:
    return _ask(_integrate, inner, form)


def antidifference_ratio(inner: Scope, form: Form) -> Node:
    """The rational function that turns a term into its antidifference."""
    return _ask(_gosper, inner, form)


def _ask(question: Callable[[Any, Any], Any], inner: Scope, form: Form) -> Node:
    if not inner.attempt.findings.consulting:
        inner.attempt.findings.would_consult = True
        raise Stuck
    positive = frozenset(name for name in form.free if inner.sign(forms.symbol(name)) == POS)
    answer = _answer(question, to_tree(form), inner.variable, positive)
    if answer is None:
        raise Stuck
    return answer


@lru_cache(256)
def _answer(
    question: Callable[[Any, Any], Any], node: Node, name: str, positive: frozenset[str]
) -> Node | None:
    from kernelbook.algebra.sympy_bridge import from_sympy, to_sympy

    started = time.process_time()
    try:
        with time_limit(PATIENCE):
            variable = to_sympy(Node("sym", data=name), positive)
            return from_sympy(question(to_sympy(node, positive), variable), str)
    except Exception as error:  # SymPy fails in many ways; each means that it has no suggestion.
        if isinstance(error, OutOfTime) and time.process_time() - started < 0.9 * PATIENCE:
            raise  # this claim's time ran out, which must not be remembered against the next
        return None


def _integrate(integrand: Any, variable: Any) -> Any:
    import sympy as sp

    found = sp.integrate(integrand, variable, meijerg=False, conds="none")
    return found.replace(sp.log, lambda x: sp.log(sp.Abs(x, evaluate=False), evaluate=False))


def _gosper(term: Any, variable: Any) -> Any:
    from sympy.concrete.gosper import gosper_term

    return gosper_term(term, variable)
