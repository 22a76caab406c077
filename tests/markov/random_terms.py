"""Seeded random terms, and their values in the finite model."""

from fractions import Fraction
from functools import reduce
from operator import matmul

from kernelbook.markov import (
    UNIT,
    Box,
    Channel,
    Copy,
    Discard,
    Identity,
    Object,
    Space,
    Swap,
    evaluate,
)

X, Y = Object("X"), Object("Y")
BOXES = [
    Box("s", UNIT, X),
    Box("p", UNIT, X @ Y),
    Box("f", X, Y),
    Box("g", Y, X),
    Box("e", X, X),
    Box("h", X @ Y, X),
    Box("k", X, X @ Y),
    Box("d", X, Y, deterministic=True),
    Box("b", Y, X @ X, deterministic=True),
]


def random_term(random, dom, layers, boxes=BOXES, widest=4):
    term = Identity(dom)
    for _ in range(layers):
        wires = term.cod
        at = random.randint(0, len(wires))
        rest = wires[at:]
        options = [box for box in boxes if rest[: len(box.dom)] == box.dom]
        if rest:
            options += [
                Copy(rest[:1]),
                Copy(rest[:2]),
                Discard(rest[:1]),
                Swap(rest[:1], rest[1:3]),
            ]
        options = [o for o in options if len(wires) + len(o.cod) - len(o.dom) <= widest]
        if options:
            layer = random.choice(options)
            term >>= wires[:at] @ layer @ rest[len(layer.dom) :]
    return term


def terms_by_type(random, count, layers, boxes=BOXES):
    groups = {}
    for _ in range(count):
        term = random_term(random, random.choice([UNIT, X, X @ Y]), layers, boxes, widest=3)
        groups.setdefault((term.dom, term.cod), []).append(term)
    return [group for group in groups.values() if len(group) > 1]


def spaces_of(sizes):
    return {name: Space(name, list(range(size))) for name, size in sizes.items()}


def channel(spaces, box, rows):
    dom, cod = (
        reduce(matmul, (spaces[name] for name in wires.names), Channel.category.product([]))
        for wires in (box.dom, box.cod)
    )
    return Channel(dom, cod, rows)


def random_model(random, weights=range(1, 30)):
    """A function from terms over BOXES to exact channels."""
    sizes = {"X": 2, "Y": 3}
    values = spaces = spaces_of(sizes)
    for box in BOXES:
        height, width = (
            reduce(lambda n, name: n * sizes[name], wires.names, 1) for wires in (box.dom, box.cod)
        )
        rows = []
        for _ in range(height):
            row = [0 if box.deterministic else random.choice(weights) for _ in range(width)]
            row[random.randrange(width)] += 1
            rows.append([Fraction(weight, sum(row)) for weight in row])
        values = values | {box.name: channel(spaces, box, rows)}
    return lambda term: evaluate(term, values)
