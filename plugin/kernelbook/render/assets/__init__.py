"""The files that every built site carries."""

from pathlib import Path

FOLDER = Path(__file__).parent
SITE_FOLDER = "assets/kernelbook"

STYLE_SHEETS = ("math.css", "blocks.css", "chart.css", "drawing.css", "languages.css")
SCRIPT = "page.js"
FONT_FILES = ("latinmodern-math.woff2", "latinmodern-math-credit.txt", "GUST-FONT-LICENSE.txt")


def style_sheet() -> str:
    return "\n".join(map(read, STYLE_SHEETS))


def read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")
