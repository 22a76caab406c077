import zipfile

import pytest

from sites import fence


def refused(site, *arguments, env=None):
    status, log = site.run("kernelbook", "export", *arguments, env=env)
    assert status == 1, log
    assert "Traceback" not in log, log
    return log


def language_of(epub):
    with zipfile.ZipFile(epub) as archive:
        return archive.read("book/package.opf").decode().partition("<dc:language>")[2][:2]


@pytest.mark.parametrize("kind", ["zip", "epub"])
def test_a_false_claim_fails_and_leaves_the_earlier_file(site, kind):
    site.page(fence("math check", "1 + 1 = 3"))
    earlier = site.write(f"out/book.{kind}", "earlier")
    assert "docs/index.md:2" in refused(site, kind, "--output", str(earlier))
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]


def test_no_book_is_replaced_unless_all_are_written(site):
    site.configure(bilingual=True)
    site.page("# Home")
    site.write(
        "full_disk.py",
        "import runpy, zipfile\n"
        "write = zipfile.ZipFile.writestr\n"
        "def fail(self, name, *rest):\n"
        "    if '.ja.' in self.filename: raise OSError(28, 'No space left on device')\n"
        "    write(self, name, *rest)\n"
        "zipfile.ZipFile.writestr = fail\n"
        "runpy.run_module('kernelbook', run_name='__main__')\n",
    )
    earlier = site.write("dist/test.en.epub", "earlier")
    status, log = site.run("full_disk", "export", "epub")
    assert status == 1
    assert "No space left on device" in log
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]


def test_language_output_and_config_file(site, export):
    site.configure(bilingual=True)
    site.page("# Home")
    (site.root / "mkdocs.yml").rename(site.root / "other.yml")
    assert "--config-file" in refused(site, "epub")
    export(site, "epub", "-f", "other.yml", "--output", "new/default.epub")
    export(site, "epub", "-f", "other.yml", "--language", "JA", "--output", "new/chosen.epub")
    export(site, "epub", "-f", "other.yml", "--output", "new/all/")
    assert {path.name: language_of(path) for path in site.root.glob("**/*.epub")} == {
        "default.epub": "en",
        "chosen.epub": "ja",
        "test.en.epub": "en",
        "test.ja.epub": "ja",
    }
    assert not (site.root / "site").exists()
    assert "it has en, ja" in refused(site, "epub", "-f", "other.yml", "-l", "fr")
    assert "end it in .epub" in refused(site, "epub", "-f", "other.yml", "-o", "other.yml")


def test_a_site_that_is_not_checked_is_refused(site):
    site.write("mkdocs.yml", "site_name: Test")
    site.page("# Home")
    assert "add `kernelbook` under `plugins`" in refused(site, "zip")


def test_no_path_of_this_machine_is_exported(site, unzipped):
    site.page("# Home")
    site.write("docs/__pycache__/helper.pyc", str(site.root))
    assert not list(unzipped(site).rglob("*.pyc"))
    site.page(f"See {site.root}/data.csv")
    assert "a path of this machine" in refused(site, "zip")


def test_without_a_browser_it_says_what_to_install(monkeypatch):
    from playwright.sync_api import BrowserType, Error

    from kernelbook import KernelbookError
    from kernelbook.export.pdf import find_browser

    def launch(*_, **__):
        raise Error("Executable doesn't exist")

    monkeypatch.setattr(BrowserType, "launch", launch)
    with pytest.raises(KernelbookError, match="install Chromium, Chrome or Edge"):
        find_browser()
