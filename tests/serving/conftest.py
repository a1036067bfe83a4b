import os
import shutil

import pytest
from clients import PATIENCE, serving
from playwright.sync_api import expect, sync_playwright
from tiny import on_loopback

from lexbert.serving import create_app

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture
def client(checkpoint):
    with serving(checkpoint) as client:
        client.open()
        client.settled()
        yield client


@pytest.fixture
def url(checkpoint):
    with on_loopback(create_app(checkpoint)) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which(os.environ.get("LEXBERT_BROWSER", "chromium"))):
        pytest.skip("install Chromium, or set LEXBERT_BROWSER to its path")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture
def locale():
    return "en-GB"


@pytest.fixture
def page(browser, locale):
    """It fails the test if it asks another host for anything, or if its code has a mistake."""
    with browser.new_context(locale=locale) as context:
        urls, errors = [], []
        context.on("request", lambda request: urls.append(request.url))
        context.on("weberror", lambda event: errors.append(event.error))
        context.set_default_timeout(1000 * PATIENCE)
        yield context.new_page()
    assert not [url for url in urls if not url.startswith(("http://127.0.0.1:", "data:", "blob:"))]
    assert not [error for error in errors if error.name in ("TypeError", "ReferenceError", "SyntaxError")]
