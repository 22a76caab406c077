"""One build of some Markdown files, for any site builder or none."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from kernelbook.document import Block, Claim, Problem
from kernelbook.document.exhibits import claims_in
from kernelbook.document.page import Page, Tex
from kernelbook.document.settings import Settings
from kernelbook.engine.article import link_translations, plan_runs
from kernelbook.engine.pool import Pool
from kernelbook.engine.runner import Runner
from kernelbook.engine.scanner import scan
from kernelbook.render.book import Book

_EXPECTED = "refuted as expected"


class Report(Struct):
    claims: list[tuple[Block, Claim]]  # one for each `check` block that could be read
    problems: list[Problem]
    warnings: list[Problem]
    summary: str


class Build:
    """Starts its articles running at once; `finish` waits for them.

    `sources` maps each page's path in the docs folder to its file, or to its text if it has no
    file. `only` names the pages whose articles to run; the rest are there to be referred to.
    """

    def __init__(
        self,
        settings: Settings,
        sources: Mapping[str, Path | str],
        pool: Pool,
        log: logging.Logger,
        only: Collection[str] | None = None,
    ) -> None:
        self.pages = {
            path: read_page(number, path, source, settings)
            for number, (path, source) in enumerate(sources.items())
        }
        articles: dict[str, list[Page]] = {}
        for page in self.pages.values():
            articles.setdefault(page.article, []).append(page)
        for translations in articles.values():
            link_translations(translations)
        chosen = articles if only is None else {self.pages[path].article for path in only}
        self._articles = [pages for name, pages in articles.items() if name in chosen]
        self._is_whole_site = only is None
        self._runs = [run for pages in self._articles for run in plan_runs(pages)]
        # An article with no page in the default language shows another's there.
        self.stand_ins = {
            settings.path_in(settings.language, article): pages[0]
            for article, pages in articles.items()
            if all(page.language != settings.language for page in pages)
        }
        self.book = Book(list(self.pages.values()), settings)
        self.runner = Runner(settings, pool, log)
        self.runner.start(self._runs)

    def finish(self) -> Report:
        self.runner.finish()
        if self._is_whole_site:
            self.runner.cache.prune()
        pages = [page for translations in self._articles for page in translations]
        self.book.write(pages)
        found = sorted({problem for page in pages for problem in page.problems})
        return Report(
            claims=list(_written_claims(pages)),
            problems=[problem for problem in found if not problem.warning],
            warnings=[problem for problem in found if problem.warning],
            summary=self._summary(),
        )

    def _summary(self) -> str:
        """Counts for each article once, however many languages show it."""
        verdicts = Counter(
            _EXPECTED
            if claim.verdict == "refuted" and "expect" in entry.block.options
            else claim.verdict
            for run in self._runs
            for entry in run.entries
            for _, item in entry.places[:1]
            if item.outcome
            for claim in claims_in(item.outcome.exhibits)
        )
        unchecked = sum(
            max(sum(isinstance(i, Tex) and i.display for i in page.items) for page in translations)
            for translations in self._articles
        )
        ran = len(self.runner.articles_run)
        summary = (
            f"{ran} run, {len(self.runner.articles) - ran} cached, {verdicts['proved']} proved, "
            f"{verdicts['tested']} tested, {unchecked} unchecked"
        )
        others = (
            f", {verdicts[v]} {v}" for v in (_EXPECTED, "refuted", "undecided") if verdicts[v]
        )
        return summary + "".join(others)


def read_page(number: int, path: str, source: Path | str, settings: Settings) -> Page:
    file = source if isinstance(source, Path) else settings.docs / path
    article, language = settings.article_and_language(path)
    page = Page(
        number=number,
        path=path,
        file=(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file).as_posix(),
        folder=file.parent if isinstance(source, Path) else settings.docs,
        article=article,
        language=language,
    )
    try:
        text = source if isinstance(source, str) else source.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        page.report(line, "this file is not UTF-8; save it again with that encoding")
    except OSError as error:
        page.report(1, f"this file cannot be read: {os.strerror(error.errno or 0)}")
    else:
        scan(page, text, settings.macros)
    return page


def _written_claims(pages: list[Page]) -> Iterator[tuple[Block, Claim]]:
    for page in pages:
        for fence in page.fences():
            if fence.written_here and fence.block.verb == "check" and fence.outcome:
                for claim in claims_in(fence.outcome.exhibits[:1]):
                    yield fence.block, claim
