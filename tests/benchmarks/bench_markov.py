"""Time proving and drawing in `kernelbook.markov` beside DisCoPy, by CPU time.

Needs `discopy`. Its 100-box case alone takes a long while.
"""

import io
import time
from functools import reduce
from operator import matmul, rshift

from discopy import markov as discopy
from matplotlib import use

from kernelbook.markov import Box, Copy, Identity, Object, Swap, Theory, draw
from kernelbook.render.drawing import drawing_html

X, PEER_X = Object("X"), discopy.Ty("X")
OURS = (lambda name: Box(name, X, X), lambda name: Box(name, X @ X, X), Copy(X), Swap(X, X))
THEIRS = (
    lambda name: discopy.Box(name, PEER_X, PEER_X),
    lambda name: discopy.Box(name, PEER_X @ PEER_X, PEER_X),
    discopy.Copy(PEER_X),
    discopy.Swap(PEER_X, PEER_X),
)


def seconds(function, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        assert function()
        times.append(time.process_time() - start)
    return min(times)


def report(case, ours, theirs=None):
    peer = f"  DisCoPy {theirs * 1e3:10.1f} ms  {theirs / ours:8.0f}x" if theirs else ""
    print(f"{case:44} {ours * 1e3:9.2f} ms{peer}", flush=True)


def ladders(library, boxes):
    """Two terms that are equal by cocommutativity, with two boxes on each rung."""
    unary, binary, copy, swap = library
    wire = Identity(X) if library is OURS else discopy.Id(PEER_X)
    rungs = [unary(f"f_{{{n}}}") @ wire >> binary(f"g_{{{n}}}") for n in range(boxes // 2)]
    return [reduce(rshift, [start >> rung for rung in rungs]) for start in (copy, copy >> swap)]


def equality(boxes, peer):
    left, right = ladders(OURS, boxes)
    theirs = None
    if peer:
        one, other = ladders(THEIRS, boxes)
        theirs = seconds(lambda: one.to_hypergraph() == other.to_hypergraph(), 1)
    report(f"equality, {boxes:,} boxes", seconds(lambda: left == right), theirs)


def wide(boxes):
    row = [Box(f"f_{{{n}}}", X, X) for n in range(boxes)]
    ours = seconds(lambda: reduce(matmul, row) == reduce(lambda r, f: f @ r, reversed(row)))
    report(f"build and compare, {boxes:,} boxes side by side", ours)


def drawing(boxes):
    term, diagram = ladders(OURS, boxes)[1], ladders(THEIRS, boxes)[1]
    ours = seconds(lambda: drawing_html(draw(term).exhibit().links[0].drawing, "en"))
    theirs = seconds(lambda: diagram.draw(path=io.BytesIO(), show=False) or True, 2)
    report(f"drawing, {boxes} boxes", ours, theirs)


def proofs():
    theory = Theory(r"s : I \to X, \quad f : X \to Y, \quad g : Y \to Z")
    for case, claim in {
        "the inversion equation": "s ; Δ ; (id ⊗ f) ; σ = s ; f ; Δ ; (id ⊗ Convs(f, s))",
        "the inverse of a composite": "(f ; g)^†_s =_{s;f;g} g^†_{s;f} ; f^†_s",
    }.items():
        report(f"read and prove {case}", seconds(lambda claim=claim: theory.check(claim)))


if __name__ == "__main__":
    use("svg")
    for size in (10, 100, 10_000):
        equality(size, peer=size <= 100)
    wide(10_000)
    for size in (4, 40):
        drawing(size)
    proofs()
