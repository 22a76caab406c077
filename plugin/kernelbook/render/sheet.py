"""One page's items as HTML, with its equations, figures and tables numbered."""

from collections import Counter
from html import escape

from msgspec import Struct

from kernelbook.document import Claim, Exhibit, Formula, KernelbookError, Paragraph, Phrase
from kernelbook.document.exhibits import Chart, Diagrams, Grid
from kernelbook.document.jobs import Outcome
from kernelbook.document.page import Fence, Item, Page, Tex, Value, Verbatim
from kernelbook.render.code import code_html
from kernelbook.render.exhibits import ExhibitWriter, folded, kind_of
from kernelbook.render.labels import label_html, label_text, phrase_html
from kernelbook.render.typeset import as_text, typeset


class ListedClaim(Struct):
    anchor: str
    name: Phrase
    tex: str
    claim: Claim


def anchors(page: Page) -> dict[int, str]:
    """The id of each block that can be linked to, by its line."""
    found, checks = {}, 0
    for fence in page.fences():
        checks += fence.block.verb == "check"
        if fence.block.id or fence.block.verb == "check":
            found[fence.line] = fence.block.id or f"claim-{checks}"
    return found


def item_text(item: Item, language: str) -> str:
    """What stands for an item where only text can go. An item with bad TeX has none."""
    try:
        match item:
            case Verbatim():
                return item.text
            case Tex(display=False):
                return as_text(item.tex)
            case Value(outcome=Outcome(exhibits=[Paragraph() as shown, *_])):
                return label_text(shown.text, language)
            case Fence():
                return label_text(item.block.options.get("caption", ""), language)
    except KernelbookError:
        pass
    return ""


class Sheet:
    """Writing it reports the page's bad TeX."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.names: dict[str, Phrase] = {}  # what a reference to each id reads as
        self.claims: list[ListedClaim] = []
        self._writer = ExhibitWriter(page.language)
        self._numbers = Counter[str]()
        self._anchors = anchors(page)
        self.html = [self._item(item) for item in page.items]

    def _item(self, item: Item) -> str:
        try:
            match item:
                case Verbatim():
                    return escape(item.text)
                case Tex(display=True):
                    return f'<span class="kb-display kb-scroll">{typeset(item.tex, True)}</span>'
                case Tex():
                    return typeset(item.tex)
                case Value(outcome=Outcome(exhibits=[Paragraph() as shown, *_])):
                    return label_html(shown.text, self.page.language)
                case Fence():
                    return self._fence(item)
        except KernelbookError as error:
            if isinstance(item, Fence):
                is_own_tex = item.block.language != "python"
                self.page.report_in(item.block, error.offset if is_own_tex else None, str(error))
            else:
                offset = (error.offset or 0) if isinstance(item, Tex) else 0
                self.page.report(item.line + offset, str(error))
        return ""

    def _fence(self, fence: Fence) -> str:
        block = fence.block
        exhibits = fence.outcome.exhibits if fence.outcome and "hide" not in block.options else []
        content, caption = "", block.options.get("caption", "")
        if block.language == "python":
            content = self._code(block.body, block.options.get("code", "folded"))
        for exhibit in exhibits:
            kind = kind_of(exhibit)
            own_caption, caption = (caption, "") if kind in ("figure", "table") else ("", caption)
            number = self._number(fence, exhibit, kind, own_caption) if kind else None
            content += self._writer.write(exhibit, number, own_caption)
            if block.verb == "check" and isinstance(exhibit, Formula) and exhibit.claim:
                unnamed = Phrase("claims.line", (str(len(self.claims) + 1),))
                name = self.names.get(block.id or "", unnamed)
                anchor = self._anchors[fence.line]
                self.claims.append(ListedClaim(anchor, name, exhibit.tex, exhibit.claim))
        if caption and exhibits:
            content += f'<p class="kb-note">{label_html(caption, self.page.language)}</p>'
        anchor = self._anchors.get(fence.line, "")
        identity = f' id="{escape(anchor)}"' if anchor else ""
        return f'<div class="kb-block"{identity}>{content}</div>' if content or anchor else ""

    def _number(self, fence: Fence, exhibit: Exhibit, kind: str, caption: str) -> int | None:
        """A block with an id numbers its first exhibit; a caption always has a number."""
        name = fence.block.id
        is_first = name is not None and name not in self.names
        has_caption = caption or (isinstance(exhibit, Chart | Grid) and exhibit.caption)
        is_companion = kind == "equation" or isinstance(exhibit, Diagrams)
        if not (is_first or has_caption or (name and not is_companion)):
            return None
        self._numbers[kind] += 1
        if name is not None and is_first:
            self.names[name] = Phrase(f"page.{kind}", (str(self._numbers[kind]),))
        return self._numbers[kind]

    def _code(self, source: str, mode: str) -> str:
        if mode == "folded":
            return folded(
                phrase_html("page.code", self.page.language), code_html(source), "kb-code"
            )
        return code_html(source) if mode == "shown" else ""
