import shutil
from pathlib import Path

import pytest

from sites import Site

PROJECT = Path(__file__).parents[2]


def copy_of_course(folder):
    site = Site(folder)
    shutil.copy(PROJECT / "mkdocs.yml", folder)
    shutil.copytree(PROJECT / "docs", folder / "docs")
    return site


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    site = copy_of_course(tmp_path_factory.mktemp("course"))
    site.log = site.build("--strict")
    return site


@pytest.fixture
def draft(tmp_path):
    return copy_of_course(tmp_path)
