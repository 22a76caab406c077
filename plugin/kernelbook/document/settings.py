"""A site's settings, whichever program read them."""

from pathlib import Path, PurePosixPath

from msgspec import Struct


class Settings(Struct, kw_only=True):
    root: Path
    docs: Path
    cache: Path | None = None
    language: str = "en"  # of a page whose name gives none
    languages: tuple[str, ...] = ("en", "ja")
    language_folders: bool = False  # `ja/name.md`, and not `name.ja.md`
    require: str = "tested"
    timeout: float = 60
    memory: float = 4
    workers: int = 0  # 0 is one for each core
    start_method: str = ""
    macros: dict[str, str] = {}

    def path_in(self, language: str, article: str) -> str:
        if self.language_folders:
            return f"{language}/{article}"
        name = PurePosixPath(article)
        return str(name.with_suffix(f".{language}{name.suffix}"))

    def article_and_language(self, path: str) -> tuple[str, str]:
        if self.language_folders:
            language, _, article = path.partition("/")
        else:
            name = PurePosixPath(path)
            language = PurePosixPath(name.stem).suffix[1:]
            article = str(name.with_name(name.stem.removesuffix(f".{language}") + name.suffix))
        return (article, language) if language in self.languages else (path, self.language)
