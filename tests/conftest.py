import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from projects import make_project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    """A small synthetic competition with no entries."""
    return make_project(tmp_path / "competition")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("HARNESS_REAL_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set HARNESS_REAL_DATA to the folder of real tables")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()
