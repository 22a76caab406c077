import shutil
from pathlib import Path

import pytest

from browser import chromium
from sites import Site


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A bilingual Material site with one of everything."""
    site = Site(tmp_path_factory.mktemp("sample"))
    shutil.copytree(Path(__file__).with_name("sample"), site.root, dirs_exist_ok=True)
    return site


@pytest.fixture(scope="session")
def export():
    def run(site, *arguments):
        status, log = site.run("kernelbook", "export", *arguments)
        assert status == 0, log
        return log

    return run


@pytest.fixture(scope="session")
def unzipped(export, tmp_path_factory):
    """Exports a site as a zip, and returns the folder in it."""

    def run(site, *arguments):
        folder = tmp_path_factory.mktemp("offline 読む")
        export(site, "zip", "--output", str(folder / "site.zip"), *arguments)
        shutil.unpack_archive(folder / "site.zip", folder / "unpacked")
        (inner,) = (folder / "unpacked").iterdir()
        return inner

    return run
