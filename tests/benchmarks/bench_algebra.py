"""The checker beside SymPy's `doit` then `simplify`, on the same equations and proportions.

Needs only SymPy. Our time includes reading the TeX and searching for a counterexample. SymPy is
handed ready-made expressions, and each of its claims is cut off after a few seconds.

    python tests/benchmarks/bench_algebra.py [CLAIMS.jsonl]

A line of the optional file has `assume`, `define` (a list), `tex`, `wrt` and `truth`.
"""

import json
import statistics
import sys
import time
from contextlib import suppress
from pathlib import Path

import sympy as sp

from kernelbook.algebra import time_limit
from kernelbook.algebra.sympy_bridge import SAME
from kernelbook.blocks.math import warm

sys.path.insert(0, str(Path(__file__).parents[1]))
from algebra.cases import CASES, Case
from algebra.mutation import steps_of

CUTOFF = 3
BINDERS = {"sum": sp.Sum, "prod": sp.Product, "int": sp.Integral}


def assumptions(name, context):
    found = {"integer" if context.is_integer(name) else "real": True}
    for fact in context.facts:
        if fact.condition.op in ("<", "<="):
            low, subject = fact.condition.args
            if low.op == "num" and low.data >= 0 and subject.data == name:
                found["positive" if fact.condition.op == "<" or low.data else "nonnegative"] = True
    return found


def expression(node, context, bound):
    if node.op == "num":
        return sp.Rational(str(node.data))
    if node.op == "sym":
        return bound.get(node.data) or sp.Symbol(node.data, **assumptions(node.data, context))
    if node.op in ("pi", "inf"):
        return sp.pi if node.op == "pi" else sp.oo
    if node.op in (*BINDERS, "diff"):
        limits = [expression(arg, context, bound) for arg in node.args[1:]]
        kind = "integer" if node.op in ("sum", "prod") else "real"
        variable = sp.Symbol(f"bound {node.data}", **{kind: True})
        body = expression(node.args[0], context, bound | {node.data: variable})
        if node.op == "diff":
            return sp.diff(body, variable).subs(variable, *limits)
        return BINDERS[node.op](body, (variable, *limits))
    args = [expression(arg, context, bound) for arg in node.args]
    if node.op == "item":
        return sp.IndexedBase(node.data, **assumptions(node.data, context))[tuple(args)]
    return SAME[node.op](*args)


def for_sympy(case):
    """Each step as its sides and variables, or None if SymPy cannot be asked the same thing."""
    steps = steps_of(case)
    if any(step.relation.sign not in ("=", "propto") for step in steps):
        return None
    with suppress(KeyError):
        return [
            (
                [expression(side, step.context, {}) for side in step.relation[:3:2]],
                step.relation.wrt,
            )
            for step in steps
        ]
    return None


def simplifies(steps):
    with suppress(Exception), time_limit(CUTOFF):  # SymPy also crashes on some
        for (left, right), wrt in steps:
            if wrt:
                ratio = sp.simplify((left / right).doit())
                if wrt & {str(symbol) for symbol in ratio.free_symbols}:
                    return False
            elif sp.simplify((left - right).doit()) != 0:
                return False
        return True
    return False


def timed(function, argument):
    start = time.process_time()
    return function(argument), time.process_time() - start


def compare(title, cases):
    pairs = [(case, steps) for case in cases if (steps := for_sympy(case))]
    ours = [timed(lambda case: case.check().verdict == "proved", case) for case, _ in pairs]
    theirs = [timed(simplifies, steps) for _, steps in pairs]
    true = [case.expected == "proved" for case, _ in pairs]
    totals, summaries = [], []
    for results in (ours, theirs):
        accepted, seconds = zip(*results, strict=True)
        right = sum(a and t for a, t in zip(accepted, true, strict=True))
        totals.append(sum(seconds))
        summaries.append(
            f"{totals[-1]:.2f} s (median {statistics.median(seconds) * 1000:.1f} ms, "
            f"{right}/{sum(true)} true proved, {sum(accepted) - right} false accepted)"
        )
    print(
        f"{title}, {len(pairs)} claims: ours {summaries[0]}, SymPy {summaries[1]}, "
        f"{totals[1] / totals[0]:.1f}x"
    )


def from_file(path):
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        expected = "proved" if row["truth"] else "refuted"
        yield Case("", expected, row["assume"], row["define"], row["tex"], row["wrt"] or "")


if __name__ == "__main__":
    warm()
    sp.simplify(sp.integrate(sp.exp(-sp.Symbol("t")), (sp.Symbol("t"), 0, sp.oo)))
    if len(sys.argv) > 1:
        compare(Path(sys.argv[1]).stem, from_file(sys.argv[1]))
    else:
        for name in ("bayes", "styles"):
            chosen = [c for c in CASES if c.id.startswith(name) and c.expected != "error"]
            compare(name, chosen[::2])
