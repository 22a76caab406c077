"""What a page loads, and what stands in for whatever an export cannot hold."""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kernelbook.export.site import Site, is_external

MEDIA = ":is(img, iframe, video, audio, embed, object)"
IMAGE_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}

_REMOTE = r"""\s*["']?\s*((?:https?:)?//[^"')\s]+)["']?\s*"""
_IMPORT = re.compile(rf"@import\s*(?:url\()?{_REMOTE}[^;]*;?", re.IGNORECASE)
_URL = re.compile(rf"url\({_REMOTE}\)", re.IGNORECASE)


def source_of(node: LexborNode) -> str:
    holder = node if node.attrs.get("src") or node.tag == "object" else node.css_first("source")
    return (holder.attrs.get("src") or holder.attrs.get("data") or "") if holder else ""


def is_embedded(url: str) -> bool:
    return url.startswith(("data:", "about:"))


def leave_out(site: Site, page: str, node: LexborNode) -> None:
    """Put a link, or its description, in place of something that is not among the site's files."""
    url = source_of(node)
    if is_external(url):
        if "emoji" not in (node.attrs.get("class") or ""):  # its `alt` is the emoji itself
            site.warn(page, url, "is on the network, so it became a link; copy it into the docs")
            replace_with_link(node, url, url)
            return
    else:
        site.warn(page, url, "is not in the site, so it was left out; mend its path")
    node.replace_with(node.attrs.get("alt") or "")


def replace_with_link(node: LexborNode, url: str, fallback: str) -> None:
    text = escape(node.attrs.get("alt") or node.attrs.get("title") or fallback)
    is_linked = node.parent is not None and node.parent.tag == "a"
    replace(node, f'<a href="{escape(url)}">{text}</a>' if url and not is_linked else text)


def replace(node: LexborNode, html: str) -> None:
    for new in parse(html).iter(include_text=True):
        node.insert_before(new)
    node.decompose()


def parse(html: str) -> LexborNode:
    body = LexborHTMLParser(f"<body>{html}").body
    assert body is not None
    return body


def local_css(site: Site, path: str, css: str) -> str:
    def drop(found: re.Match[str]) -> str:
        site.warn(path, found[1], "is on the network, so it was left out")
        return "" if found.re is _IMPORT else 'url("data:,")'

    return _URL.sub(drop, _IMPORT.sub(drop, css))
