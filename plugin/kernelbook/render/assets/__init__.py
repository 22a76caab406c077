"""The files that every built site carries."""

from pathlib import Path

FOLDER = Path(__file__).parent
SITE_FOLDER = "assets/kernelbook"

STYLE_SHEETS = ("math.css", "blocks.css", "chart.css", "drawing.css", "languages.css")
SCRIPT = "page.js"
FONT_FILES = ("latinmodern-math.woff2", "latinmodern-math-credit.txt", "GUST-FONT-LICENSE.txt")


def style_sheet() -> str:
    return "\n".join((FOLDER / name).read_text(encoding="utf-8") for name in STYLE_SHEETS)
