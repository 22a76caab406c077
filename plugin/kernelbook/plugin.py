"""The MkDocs adapter."""

import logging
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment
from mkdocs.config import Config, load_config
from mkdocs.config import config_options as options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import MkDocsException, PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, CombinedEvent, event_priority
from mkdocs.structure.files import File, Files, get_files, set_exclusions
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

from kernelbook import theming
from kernelbook.build import Build, Report
from kernelbook.document import KernelbookError
from kernelbook.document.page import SLOT
from kernelbook.document.settings import Settings
from kernelbook.engine.pool import Pool
from kernelbook.engine.watcher import Watcher
from kernelbook.render import assets
from kernelbook.render.book import View, problems_html, untranslated_html
from kernelbook.render.claim_list import Link
from kernelbook.render.japanese import join_lines
from kernelbook.render.sheet import anchors

log = logging.getLogger("mkdocs.plugins.kernelbook")

_STYLE_SHEET = f"{assets.SITE_FOLDER}/kernelbook.css"
_SCRIPT = f"{assets.SITE_FOLDER}/{assets.SCRIPT}"


class KernelbookConfig(Config):
    require = options.Choice(("tested", "proved"), default="tested")
    timeout = options.Type((int, float), default=60)
    memory = options.Type((int, float), default=4)
    workers = options.Type(int, default=0)
    start_method = options.Optional(options.Choice(("fork", "spawn")))
    macros = options.DictOfItems(options.Type(str), default={})


class KernelbookPlugin(BasePlugin[KernelbookConfig]):
    """static-i18n builds each further language inside `on_post_build`; we run pages only once."""

    _build: Build

    def __init__(self) -> None:
        self._pool = Pool()
        self._watcher: Watcher | None = None  # only under `serve`
        self._depth = 0  # how many languages' builds are under way
        self._report: Report | None = None

    def load_config(
        self, options: dict[str, Any], config_file_path: str | None = None
    ) -> tuple[Any, Any]:
        errors, warnings = super().load_config(options, config_file_path)
        for name in ("timeout", "memory", "workers"):
            if not errors and name in options and self.config[name] <= 0:
                errors.append((name, ValueError("give a number above zero")))
        # MkDocs only warns of a misspelt option, and `requier: proved` would then require nothing.
        return [*errors, *warnings], []

    def on_startup(self, *, command: Literal["build", "gh-deploy", "serve"], dirty: bool) -> None:
        self._watcher = Watcher() if command == "serve" else None

    def on_config(self, config: MkDocsConfig) -> None:
        self._depth += 1
        theming.configure(config)
        if _STYLE_SHEET not in config.extra_css:
            config.extra_css.insert(0, _STYLE_SHEET)
            config.extra_javascript.append(_SCRIPT)

    @event_priority(-99)  # after pages are generated, and before i18n keeps one language's
    def _start(self, files: Files, /, *, config: MkDocsConfig) -> None:
        if self._depth == 1:
            self._report = None
            self._untranslated: list[str] = []  # URLs
            if self._watcher:
                self._watcher.pause()
            sources = _sources(files, config, drafts=self._watcher is not None)
            self._build = Build(_settings(config, self.config), sources, self._pool, log)
        self._pages = self._build.pages
        if "i18n" in config.plugins:
            self._pages = self._pages | self._build.stand_ins
            for path in self._build.stand_ins:
                files.append(
                    File(path, config.docs_dir, config.site_dir, config.use_directory_urls)
                )

    @event_priority(-101)
    def _add_assets(self, files: Files, /, *, config: MkDocsConfig) -> None:
        self._files = files
        for file in files.documentation_pages():
            file.is_modified = lambda: True  # type: ignore[method-assign]  # `--dirty` sees no data
        for file in [file for file in files if "__pycache__" in file.src_uri.split("/")]:
            files.remove(file)  # compiled Python holds the path of its source
        theming.add_search(files, config)
        files.append(File.generated(config, _STYLE_SHEET, content=assets.style_sheet()))
        for name in (assets.SCRIPT, *assets.FONT_FILES):
            source = str(assets.FOLDER / name)
            files.append(
                File.generated(config, f"{assets.SITE_FOLDER}/{name}", abs_src_path=source)
            )

    on_files = CombinedEvent(_start, _add_assets)

    def on_nav(self, nav: Navigation, /, *, config: MkDocsConfig, files: Files) -> None:
        self._nav = nav

    def on_page_read_source(self, /, *, page: Page, config: MkDocsConfig) -> str | None:
        ours = self._pages.get(page.file.src_uri)
        return ours.markdown if ours else None

    def on_page_content(
        self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files
    ) -> str:
        if (ours := self._pages.get(page.file.src_uri)) is None:
            return html
        page.present_anchor_ids = {*(page.present_anchor_ids or ()), *anchors(ours).values()}
        return join_lines(self._build.book.unwrap_blocks(html))

    @event_priority(100)
    def on_env(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        if self._report is None:
            self._report = self._finish()
        for page in (file.page for file in files.documentation_pages() if file.page):
            if (title := page.title) and SLOT.search(title := str(title)):
                # Material shows `typeset` in its navigation; all else takes a title as text.
                vars(page)["typeset"] = {"title": title}
                page.title = self._build.book.fill_with_text(title, _language(config))

    @event_priority(100)
    def _show_text_to_search(
        self, _: Any, /, *, page: Page, config: MkDocsConfig, nav: Any
    ) -> None:
        self._content = page.content or ""
        page.content = self._build.book.fill_with_text(self._content, _language(config))

    @event_priority(-100)
    def _restore_slots(self, _: Any, /, *, page: Page, config: MkDocsConfig, nav: Any) -> None:
        page.content = self._content
        ours = self._pages.get(page.file.src_uri)
        if ours and "i18n" in config.plugins and ours.language != _language(config):
            self._untranslated.append(page.url)
            notice = untranslated_html(_language(config))
            page.content = f'{notice}<div lang="{escape(ours.language)}">{page.content}</div>'
        theming.link_languages(page, config)
        if ours and self._report:
            files = {page.file for page in self._pages.values() if page.article == ours.article}
            if problems := [p for p in self._report.problems if p.location.file in files]:
                page.content = problems_html(problems, ours.language) + page.content

    on_page_context = CombinedEvent(_show_text_to_search, _restore_slots)

    @event_priority(100)
    def on_post_page(self, output: str, /, *, page: Page, config: MkDocsConfig) -> str:
        output = theming.without_alternate_links(output)
        return self._build.book.fill(output, View(_language(config), lambda: self._contents(page)))

    @event_priority(100)
    def on_post_template(self, output: str, /, *, template_name: str, config: MkDocsConfig) -> str:
        output = theming.without_alternate_links(output)
        return self._build.book.fill(output, View(_language(config)))

    @event_priority(-200)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        self._depth -= 1
        if self._depth == 0 and self._report:
            as_text = partial(self._build.book.fill_with_text, language=_language(config))
            theming.finish_search_index(config, self._untranslated, as_text)
            log.info("kernelbook: %s", self._report.summary)

    def on_build_error(self, *, error: Exception) -> None:
        self._depth = 0
        if not self._watcher:
            self._pool.close()

    def on_serve(
        self, server: LiveReloadServer, /, *, config: MkDocsConfig, builder: Callable[..., Any]
    ) -> None:
        if self._watcher:
            server.watch(str(self._watcher.signal))

    def on_shutdown(self) -> None:
        self._pool.close()
        if self._watcher:
            self._watcher.close()

    def _finish(self) -> Report:
        try:
            report = self._build.finish()
        except KernelbookError as error:
            raise PluginError(str(error)) from None
        for warning in report.warnings:
            log.warning("%s", warning)
        for problem in report.problems:
            log.error("%s", problem)
        if self._watcher:
            self._watcher.follow(self._build.runner.dependencies)
        else:
            self._pool.close()
            if count := len(report.problems):
                raise PluginError(
                    f"kernelbook: {count} problem{'s' * (count > 1)}; {report.summary}"
                )
        return report

    def _contents(self, viewer: Page) -> list[Link]:
        others = (file.page for file in self._files.documentation_pages() if file.page)
        pages = {page.file.src_uri: page for page in (*self._nav.pages, *others)}
        return [
            Link(self._pages[path], str(page.title), get_relative_url(page.url, viewer.url))
            for path, page in pages.items()
            if path in self._pages and page.content is not None
        ]


def load_site(config_file: Path) -> tuple[Settings, dict[str, Path | str]]:
    """A site's settings and pages, without building it."""
    config = open_config(config_file)
    return settings_of(config), _sources(get_files(config), config, drafts=False)


def open_config(config_file: Path, **overrides: Any) -> MkDocsConfig:
    try:
        return load_config(str(config_file), **overrides)
    except MkDocsException as error:
        raise KernelbookError(f"{config_file} cannot be used: {error}") from None


def settings_of(config: MkDocsConfig) -> Settings:
    if plugin := config.plugins.get("kernelbook"):
        ours = plugin.config
    else:
        ours = KernelbookConfig()
        ours.validate()
    return _settings(config, ours)


def choose_languages(config: MkDocsConfig, wanted: str | None) -> list[str]:
    """All of the site's, the default first, or the one that `wanted` names."""
    languages = [settings_of(config).language, *theming.other_languages(config)]
    if wanted is None:
        return languages
    for code in languages:
        if code.lower().replace("_", "-") == wanted.lower().replace("_", "-"):
            return [code]
    raise KernelbookError(f"the site has no language `{wanted}`; it has {', '.join(languages)}")


def _settings(config: MkDocsConfig, ours: KernelbookConfig) -> Settings:
    docs = Path(config.docs_dir)
    root = (
        Path(config.config_file_path).parent.absolute() if config.config_file_path else docs.parent
    )
    i18n: Any = config.plugins.get("i18n")
    language = i18n.default_language if i18n else _language(config)
    return Settings(
        root=root,
        docs=docs,
        cache=root / ".cache" / "kernelbook",
        language=language,
        languages=tuple(i18n.all_languages) if i18n else (language, "en", "ja"),
        language_folders=bool(i18n) and i18n.config.docs_structure == "folder",
        require=ours.require,
        timeout=ours.timeout,
        memory=ours.memory,
        workers=ours.workers,
        start_method=ours.start_method or "",
        macros={name.lstrip("\\"): body for name, body in ours.macros.items()},
    )


def _sources(files: Files, config: MkDocsConfig, *, drafts: bool) -> dict[str, Path | str]:
    set_exclusions(files, config)
    return {
        file.src_uri: Path(file.abs_src_path) if file.abs_src_path else file.content_string
        for file in files
        if file.is_documentation_page()
        and (file.inclusion.is_in_serve() if drafts else file.inclusion.is_included())
    }


def _language(config: MkDocsConfig) -> str:
    """The language being built."""
    if i18n := config.plugins.get("i18n"):
        return str(i18n.current_language)
    return str(config.theme.get("language") or config.theme.locale.language)
