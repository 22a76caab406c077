"""A string diagram as inline SVG."""

from html import escape

from kernelbook.document.drawing import Drawing, Glyphs, Point, Shape
from kernelbook.render.labels import label_text

_FONT = "'Kernelbook Math','Latin Modern Math','STIX Two Math','Cambria Math',math,serif"
_STYLES = {
    "wire": 'stroke-linecap="round"',
    "box": 'fill="currentColor" fill-opacity=".04"',
    "deterministic": 'fill="currentColor" fill-opacity=".22"',
    "frame": 'stroke-width=".9" stroke-dasharray="4 3" stroke-opacity=".7"',
    "flag": 'fill="currentColor" stroke-width="1.1" opacity=".6"',
}


def drawing_html(drawing: Drawing, language: str) -> str:
    width, height = _number(drawing.width), _number(drawing.height)
    description = escape(label_text(drawing.description, language))
    paths = "".join(
        f'<path d="{outline}" {style}/>'
        for kind, style in _STYLES.items()
        if (outline := "".join(_outline(shape) for shape in drawing.shapes if shape.kind == kind))
    )
    dots = "".join(
        f'<circle cx="{_number(x)}" cy="{_number(y)}" r="3.3"/>' for x, y in drawing.dots
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="kb-drawing" role="img" '
        f'aria-label="{description}" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" style="max-width:100%;height:auto" fill="currentColor">'
        f"<title>{description}</title>"
        f'<g fill="none" stroke="currentColor" stroke-width="1.3" stroke-linejoin="round">'
        f"{paths}</g>"
        f'{dots}<g aria-hidden="true" font-family="{_FONT}" font-style="normal" font-weight="400">'
        f"{''.join(map(_text, drawing.glyphs))}</g></svg>"
    )


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def _points(points: list[Point]) -> str:
    return " ".join(f"{_number(x)} {_number(y)}" for x, y in points)


def _outline(shape: Shape) -> str:
    steps = "".join(("L" if len(step) == 1 else "C") + _points(step) for step in shape.steps)
    return f"M{_points([shape.start])}{steps}{'' if shape.kind == 'wire' else 'Z'}"


def _text(glyphs: Glyphs) -> str:
    faint = ' opacity=".68"' if glyphs.quiet else ""
    return (
        f'<text x="{_number(glyphs.x)}" y="{_number(glyphs.y)}" '
        f'font-size="{_number(glyphs.size)}"{faint}>{escape(glyphs.text)}</text>'
    )
