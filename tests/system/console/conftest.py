"""Each test runs in Chromium and in Firefox, against a real server."""

import pytest

from tests.support.browser import chromium, firefox, resize
from tests.support.console import Console
from tests.support.served import stocked


@pytest.fixture(scope="module", params=[chromium, firefox])
def browser(request):
    with request.param() as started:
        yield started


@pytest.fixture
def console(browser):
    """Fails a test during which a script crashed or the content security policy blocked something."""
    resize(browser, 1280, 800)
    yield Console(browser)
    assert browser.take_errors() == []


@pytest.fixture
def models(tmp_path):
    return stocked(tmp_path / "models")
