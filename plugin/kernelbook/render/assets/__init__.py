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


def with_font_preloaded(html: str, site_root: str) -> str:
    """The browser then waits a moment for the font, and lays formulas out only once."""
    if "<math" not in html:
        return html
    # A plain <link> would be refused, with an error, in a page opened from disk.
    script = (
        '<script>location.protocol=="file:"||document.head.append(Object.assign('
        'document.createElement("link"),{rel:"preload",as:"font",crossOrigin:"",'
        f'href:"{site_root}/{SITE_FOLDER}/{FONT_FILES[0]}"}}))</script>'
    )
    return html.replace("</title>", f"</title>{script}", 1)
