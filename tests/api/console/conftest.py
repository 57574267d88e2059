from html.parser import HTMLParser

import pytest

from tests.support.server import ADMIN_TOKEN
from whyso.api import create_app
from whyso.api.settings import Settings
from whyso.store.repository.location import open_directory

BROWSER = "text/html,application/xhtml+xml,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements = []
        self.texts = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        if text.strip():
            self.texts.append(text.strip())

    @property
    def text(self):
        return " ".join(self.texts)

    def tagged(self, wanted):
        return [attributes for tag, attributes in self.elements if tag == wanted]

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.elements if attribute in attributes]


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "models").mkdir()
    return open_directory(tmp_path / "models")


@pytest.fixture
def get(tmp_path, directory):
    def fetch(path, token=None, accept=BROWSER, **settings):
        app = create_app(Settings(models=str(tmp_path / "models"), **{"admin_token": ADMIN_TOKEN} | settings))
        headers = {"Accept": accept} | ({"Authorization": f"Bearer {token}"} if token else {})
        return app.test_client().get(path, headers=headers, buffered=True)

    return fetch


@pytest.fixture
def view(get):
    """What the console shows of a model."""

    def page(reference="", tab="", **settings):
        response = get(f"/console/view?model={reference}&tab={tab}", **settings)
        assert response.status_code == 200, response.text
        return Page(response.text)

    return page


@pytest.fixture
def written(whyso, tmp_path):
    """The page that `whyso show --html` writes for a model file's bytes."""

    def page(content):
        (tmp_path / "some.whyso").write_bytes(content)
        assert whyso("show", "some.whyso", "--html", "page.html").stdout == ""
        return Page((tmp_path / "page.html").read_text(encoding="utf-8"))

    return page
