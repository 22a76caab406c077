"""All of a site's pages: resolves references between them, and fills the slots in their HTML."""

import posixpath
import re
from collections.abc import Callable
from html import escape

from msgspec import Struct

from kernelbook.document import Label, Problem, suggest
from kernelbook.document.page import (
    EMPHASIS_GUARD,
    SLOT,
    Fence,
    Item,
    Page,
    Reference,
    Unreadable,
    slot,
    slot_numbers,
)
from kernelbook.document.settings import Settings
from kernelbook.render.claim_list import Link, claim_list_html
from kernelbook.render.labels import label_html, label_text, phrase_html
from kernelbook.render.sheet import Sheet, item_text

_SLOT_AND_STOP = re.compile(f"{SLOT.pattern}(?P<stop>[,.;:?)、。，．）」]*)")
_LONE_SLOT = re.compile(rf"<p>\s*{SLOT.pattern}\s*</p>")


class View(Struct):
    """The site as seen from one page, in one language. `contents` is in reading order."""

    language: str
    contents: Callable[[], list[Link]] = list


class Book:
    def __init__(self, pages: list[Page], settings: Settings) -> None:
        self._pages = pages
        self._settings = settings
        self._sheets: dict[Page, Sheet] = {}
        self._fences = {p: {f.block.id: f for f in p.fences() if f.block.id} for p in pages}
        self._translations: dict[str, dict[str, Page]] = {}
        for page in pages:
            self._translations.setdefault(page.article, {})[page.language] = page

    def write(self, pages: list[Page]) -> None:
        """Write these pages' items, reporting bad TeX and missing references to each page."""
        self._sheets = {page: Sheet(page) for page in pages}
        for page in pages:
            for item in page.items:
                if isinstance(item, Reference) and (fault := self._fault(page, item)):
                    page.report(item.line, fault)

    def fill(self, html: str, view: View) -> str:
        html = self._unwrap_blocks(html.replace(EMPHASIS_GUARD, ""))
        title = html.find("<title>"), html.find("</title>")
        pieces, in_tag, position = [], False, 0
        for found in _SLOT_AND_STOP.finditer(html):
            before, position = html[position : found.start()], found.end()
            opened, closed = before.rfind("<"), before.rfind(">")
            in_tag = in_tag if opened == closed else opened > closed
            page, number = self._slot(found)
            if in_tag or title[0] < found.start() < title[1]:
                content = escape(self._text(page, page.items[number], view.language))
            else:
                content = self._html(page, number, view)
            pieces.append(_tied(before, content, found["stop"]))
        return "".join(pieces) + html[position:]

    def _unwrap_blocks(self, html: str) -> str:
        """Take the slots of blocks out of the paragraphs that Markdown has put around them."""

        def replace(found: re.Match[str]) -> str:
            page, number = self._slot(found)
            is_block = isinstance(page.items[number], Fence | Unreadable)
            return slot(page.number, number) if is_block else found[0]

        return _LONE_SLOT.sub(replace, html)

    def fill_with_text(self, html: str, language: str) -> str:
        def replace(found: re.Match[str]) -> str:
            page, number = self._slot(found)
            return escape(self._text(page, page.items[number], language))

        return SLOT.sub(replace, html.replace(EMPHASIS_GUARD, ""))

    def _slot(self, found: re.Match[str]) -> tuple[Page, int]:
        page, number = slot_numbers(found)
        return self._pages[page], number

    def _html(self, page: Page, number: int, view: View) -> str:
        item = page.items[number]
        if isinstance(item, Reference):
            name = label_html(self._name(page, item, view.language), page.language)
            return f'<span class="kb-tie">{name}</span>'
        if isinstance(item, Fence) and item.block.language == "claims":
            listed = [(link, self._sheets[link.page].claims) for link in view.contents()]
            return claim_list_html(listed, page.language)
        return self._sheets[page].html[number]

    def _text(self, page: Page, item: Item, language: str) -> str:
        if isinstance(item, Reference):
            return label_text(self._name(page, item, language), page.language)
        return item_text(item, page.language)

    def _target(self, page: Page, reference: Reference, language: str) -> Page | None:
        if not reference.path:
            return page
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page.path), reference.path))
        article, named = self._settings.article_and_language(path)
        translations = self._translations.get(article, {})
        is_explicit = article != path and not self._settings.language_folders
        order = (named,) if is_explicit else (language, self._settings.language, *translations)
        return next((translations[code] for code in order if code in translations), None)

    def _name(self, page: Page, reference: Reference, language: str) -> Label:
        target = self._target(page, reference, language)
        sheet = self._sheets.get(target) if target else None
        return sheet.names.get(reference.id, "??") if sheet else "??"

    def _fault(self, page: Page, reference: Reference) -> str:
        # An untranslated page is shown in every language, and there it points at translations.
        shown_in = set(self._settings.languages) - set(self._translations[page.article])
        for language in (page.language, *sorted(shown_in)):
            target = self._target(page, reference, language)
            if target is None:
                return f"there is no page `{reference.path}`; give its path from this page"
            fences = self._fences[target]
            if (fence := fences.get(reference.id)) is None:
                if any(isinstance(i, Unreadable) and i.id == reference.id for i in target.items):
                    continue
                return (
                    f"{target.file} has no block #{reference.id}; {suggest(reference.id, fences)}"
                )
            has_run = fence.outcome and not fence.outcome.failure and target in self._sheets
            if has_run and reference.id not in self._sheets[target].names:
                return (
                    f"#{reference.id} shows no equation, figure or table to number; "
                    f"write the link's text yourself, as in `[above](#{reference.id})`"
                )
        return ""


def _tied(before: str, content: str, stop: str) -> str:
    """A browser would break the line between a formula and its bracket or comma."""
    text = before.rstrip("(「（“")
    if not content.startswith("<math>") or (text == before and not stop):
        return before + content + stop
    return f'{text}<span class="kb-tie">{before[len(text) :]}{content}{stop}</span>'


def problems_html(problems: list[Problem], language: str) -> str:
    text = escape("\n\n".join(map(str, problems)))
    title = phrase_html("page.problem", language)
    return f'<div class="kb-problem" role="alert"><b>{title}</b><pre>{text}</pre></div>'


def untranslated_html(language: str) -> str:
    notice = phrase_html("page.untranslated", language)
    return f'<p class="kb-notice" lang="{escape(language)}">{notice}</p>'
