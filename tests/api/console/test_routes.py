import json
import re
from html import unescape
from urllib.parse import quote

from tests.support import applications
from tests.support.pages import MARKUP
from tests.support.served import tree_file
from tests.support.server import ADMIN_TOKEN
from whyso.store.format.model_file import to_bytes

FRAME = ("/", "/console.css", "/console.js", "/console.svg")


def test_everything_comes_under_a_strict_policy(get, directory):
    directory.add("tax", tree_file())
    for path in (*FRAME, "/console/view"):
        response = get(path)
        policy = dict(
            part.split(maxsplit=1) for part in response.headers["Content-Security-Policy"].split(";")
        )
        assert response.status_code == 200
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}


def test_the_api_token_guards_all_that_tells_of_a_model(get, directory):
    empty_frame = [get(path).data for path in FRAME]
    directory.add("tax", tree_file())
    assert [get(path, api_token="caller").data for path in FRAME] == empty_frame
    tokens = (None, "wrong", "caller", ADMIN_TOKEN)
    for path in ("/", "/console/view"):
        assert [get(path, token, api_token="caller").status_code for token in tokens] == [401, 401, 200, 200]
    assert get("/", accept="*/*", api_token="caller").json["code"] == "unauthorized"


def test_an_empty_directory_says_how_to_begin(view):
    assert "whyso train" in view().text


def test_an_unknown_reference_is_named_as_text(view, directory):
    directory.add("tax", tree_file())
    assert "did you mean 'tax'" in view("taxx").text
    page = view(quote(MARKUP))
    assert "is not a model name" in page.text
    assert not page.tagged("img")


def test_the_form_holds_the_needed_features_and_the_example(view, directory, get):
    directory.add("tax", tree_file())
    page, example = view(tab="case"), get("/v1/models/tax").json["example"]
    assert list(map(json.loads, page.values("data-feature"))) == list(example)
    assert json.loads(page.values("data-model")[0])["example"] == example


def test_the_form_asks_for_raw_columns_and_the_page_lists_derived_ones(get, directory):
    model = applications.fitted("cart", {"home": {"unseen": "other"}}).model_
    directory.add("loans", to_bytes(model.fitted, model.card))
    page = get("/console/view?model=loans&tab=case").text
    asked = re.findall(r'<input[^>]* data-feature="([^"]*)"', page)
    assert [json.loads(unescape(name)) for name in asked] == list(applications.applications())[:-1]
    assert "= amount / income" in get("/console/view?model=loans").text
