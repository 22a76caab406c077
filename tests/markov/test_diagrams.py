import math
from itertools import combinations, pairwise
from random import Random
from xml.etree.ElementTree import fromstring

import pytest

from kernelbook import KernelbookError
from kernelbook.markov import (
    UNIT,
    Box,
    Cocopy,
    Codiscard,
    Copy,
    Identity,
    Object,
    Swap,
    condit,
    draw,
)
from kernelbook.markov.drawing.layout import LEAD, Layout
from kernelbook.render.drawing import drawing_html
from markov.random_terms import BOXES, X, Y, random_term

WIDE = Object(r"\mathrm{Weather}")
ALL = [*BOXES, Box(r"\mathrm{forecast}_{t+1}", X, WIDE), Box("z", WIDE, UNIT), Box("y", WIDE, X)]


def drawing_of(term, **options):
    return draw(term, **options).exhibit().links[-1].drawing


def trace(shape):
    """Points along a shape, about a pixel apart."""
    here = shape.start
    for step in shape.steps:
        controls = [here, *step]
        count = 1 + int(sum(math.dist(*pair) for pair in pairwise(controls)))
        for at in range(count + 1):
            points = controls
            while len(points) > 1:
                points = [
                    tuple(a + (b - a) * at / count for a, b in zip(*pair, strict=True))
                    for pair in pairwise(points)
                ]
            yield points[0]
        here = step[-1]


def rectangle(points):
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def overlap(one, other):
    return all(one[k] < other[k + 2] - 0.1 and other[k] < one[k + 2] - 0.1 for k in (0, 1))


@pytest.mark.parametrize("direction", ["up", "right"])
def test_nothing_overlaps_and_every_wire_is_joined(direction):
    random = Random(5)
    for _ in range(30):
        term = random_term(random, X @ Y, 5, ALL) @ random_term(random, UNIT, 5, ALL)
        layout = Layout(term, direction)
        canvas = layout.draw(-LEAD, layout.length + LEAD)
        wires = [shape for shape in canvas.shapes if shape.kind == "wire"]
        boxes = [rectangle(trace(shape)) for shape in canvas.shapes if shape.kind != "wire"]
        solid = list(boxes)
        for label, (u, v), quiet in canvas.labels:
            size = (label.width, label.height)[:: -1 if direction == "right" else 1]
            area = (u - size[0] / 2, v - size[1] / 2, u + size[0] / 2, v + size[1] / 2)
            if quiet:
                solid.append(area)
            else:
                assert any(rectangle([b[:2], b[2:], area[:2], area[2:]]) == b for b in boxes)
        assert not any(overlap(*pair) for pair in combinations(solid, 2))
        for point in (point for wire in wires for point in trace(wire)):
            assert not any(overlap(area, point * 2) for area in solid)
        ends = [end for wire in wires for end in (wire.start, wire.steps[-1][-1])]
        for u, v in ends:
            assert (
                v in (-LEAD, layout.length + LEAD)
                or sum(math.dist((u, v), other) < 0.01 for other in ends + canvas.dots) > 1
                or any(overlap(box, (u - 1, v - 1, u + 1, v + 1)) for box in boxes)
            )


@pytest.mark.parametrize("direction", ["up", "down", "right"])
def test_composition_runs_in_the_direction_asked_for(direction):
    term = Box("1", X, Y) >> Box("2", Y, X) >> Copy(X) >> Box("3", X, X) @ Box("4", X, X)
    drawing = drawing_of(term, direction=direction, flag=True)
    at = {glyphs.text: glyphs for glyphs in drawing.glyphs}
    along = {
        "up": at["1"].y - at["2"].y,
        "down": at["2"].y - at["1"].y,
        "right": at["2"].x - at["1"].x,
    }
    assert along[direction] > 20
    assert at["4"].y > at["3"].y if direction == "right" else at["4"].x > at["3"].x
    assert [shape.kind for shape in drawing.shapes].count("flag") == 1
    for x, y in (point for shape in drawing.shapes for point in trace(shape)):
        assert 0 < x < drawing.width and 0 < y < drawing.height


def test_a_dual_is_its_original_upside_down():
    def outline(term, direction):
        shapes = drawing_of(term, direction=direction).shapes
        ends = (end for shape in shapes for end in (shape.start, shape.steps[-1][-1]))
        return sorted((round(x), round(y, 1)) for x, y in ends)

    assert outline(Cocopy(X), "up") == outline(Copy(X), "down")
    assert len(drawing_of(Codiscard(X @ Y) @ Cocopy(X @ Y)).dots) == 4


def test_swaps_are_drawn_as_written():
    shapes = drawing_of(Swap(X, Y) >> Swap(Y, X)).shapes
    assert sum(len(step) == 3 for shape in shapes for step in shape.steps) == 4


def test_a_conditional_shows_its_joint():
    drawing = drawing_of(condit(BOXES[1]))
    assert "frame" in [shape.kind for shape in drawing.shapes]
    assert "𝑝" in [glyphs.text for glyphs in drawing.glyphs]


@pytest.mark.parametrize(
    "name", ['<b a="1">&', r"\nosuch{", "$5 or $10", "天気 予報", r"\hat f'_{1}"]
)
def test_any_name_gives_well_formed_svg(name):
    svg = fromstring(drawing_html(drawing_of(Box(name, Object(name), X)), "ja"))
    assert {element.tag.partition("}")[2] for element in svg.iter()} == {
        "svg",
        "title",
        "g",
        "path",
        "text",
    }
    assert "ストリング図" in svg.get("aria-label")
    if not name.startswith(r"\hat"):
        assert name in [element.text for element in svg.iter()]


def test_the_empty_diagram_can_be_seen_and_a_huge_one_is_refused():
    assert drawing_of(Identity()).shapes
    term = BOXES[4]
    for _ in range(40):
        term = term >> term
    with pytest.raises(KernelbookError, match="too large"):
        draw(term)
