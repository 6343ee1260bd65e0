"""A real browser, for the pages that giveway writes."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

BROWSERS = "chromium", "chromium-browser", "google-chrome"


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    assert program, f"none of {BROWSERS} is on PATH"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as launched:
        yield launched
