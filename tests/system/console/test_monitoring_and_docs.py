"""The Monitoring tab, logged decisions and the API's docs, on a guarded server with a decision log."""

import json
import os

import pytest
from selenium.webdriver.support.select import Select

from tests.support.browser import resize
from tests.support.console import PHONE
from tests.support.gateway import gateway_to
from tests.support.pages import MARKUP
from tests.support.served import EVADER, numeric_file, rules_file, stocked
from tests.support.server import ADMIN_TOKEN, eventually, serving

API_TOKEN = "caller"
ODD_ID = f"a/b?{MARKUP}"
RECORDS = [EVADER | {"income": income} for income in range(60, 120)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    models, log = stocked(tmp_path_factory.mktemp("models")), tmp_path_factory.mktemp("log")
    with serving(models, api_token=API_TOKEN, decision_log=log) as server:
        server.admin("POST", "/v1/models/tax/versions", rules_file())
        server.admin("POST", "/v1/models/levels/versions", numeric_file())
        server.admin("PUT", "/v1/models/tax/traffic", {"shadow": 2})
        ids = [ODD_ID, *range(1, len(RECORDS))]
        server.admin("POST", "/v1/models/tax/predict", {"records": RECORDS, "ids": ids})
        eventually(lambda: sum(file.read_text().count("\n") for file in log.glob("*.shadow")) == len(RECORDS))
        outcomes = [{"id": own, "label": "Yes" if own > 25 else "No"} for own in ids[1:41]]
        assert server.admin("POST", "/v1/models/tax/outcomes", {"outcomes": outcomes}).status == 200
        yield server


def test_the_report_shows_what_the_api_reports_and_fits_a_phone(console, server):
    report = server.admin("GET", "/v1/models/tax/monitoring").json
    resize(console.browser, PHONE)
    console.open(server, "tax/monitoring")
    console.give_token(API_TOKEN)
    served = console.find("#monitored tbody tr").get_attribute("textContent")
    assert "40" in served
    assert f"{report['versions'][0]['scores']['auc']:.3f}" in served
    assert f"{report['comparisons'][0]['agreement']:.1%}" in console.find(".comparison").text
    titles = [title.text for title in console.all(".timeline h2")]
    assert titles == ["Volume", "Answers", "Drift", "Outcomes", "AUC", "Shadow's agreement"]
    assert console.find(".timeline rect").size["height"] > 50
    assert not console.overflows()


def test_a_server_without_the_extra_says_how_to_install_it(console, models, tmp_path, monkeypatch):
    (tmp_path / "duckdb.py").write_text("raise ModuleNotFoundError(name='duckdb')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with serving(models, decision_log=tmp_path / "log") as server:
        server.post("/v1/models/tax/predict", {"records": RECORDS})
        console.open(server, "tax/monitoring")
        console.sees("#report .problem", "pip install '.[train]'")


def test_a_logged_decision_is_looked_up_with_the_admin_token_and_opened_as_a_case(console, server):
    console.open(server, "tax/monitoring")
    console.give_token(API_TOKEN)
    console.enter("#lookup input", "no such id")
    console.give_token(ADMIN_TOKEN)
    console.sees("#decision .problem", "no such id")
    console.enter("#lookup input", ODD_ID)
    console.sees("#decision", "by version 1")
    assert ODD_ID in console.find("#decision").text
    console.find("#decision button").click()
    assert console.value("income") == "60"
    assert console.browser.current_url.endswith("#tax@1/case")


def try_route(console, operation):
    console.find(f"[id$='-{operation}'] .opblock-summary-control").click()
    return f"[id$='-{operation}']"


def execute(console, route):
    console.find(f"{route} .execute").click()
    return json.loads(console.find(f"{route} .live-responses-table pre").get_attribute("textContent"))


def test_the_docs_ask_for_the_token_and_send_trial_requests_through_a_gateway(console, server):
    with gateway_to(server) as gateway:
        console.browser.get(f"{gateway.url}/docs")
        console.give_token("wrong")
        console.sees("#problem", "not valid")
        console.give_token(API_TOKEN)
        reply = execute(console, try_route(console, "explain"))
        assert (reply["model"], reply["results"][0]["explanation"]["kind"]) == ("levels", "rule")
        assert execute(console, try_route(console, "infer"))["model_name"] == "levels"
        assert not console.all(".errors-wrapper")
        loaded = console.browser.execute_script(
            "return performance.getEntriesByType('resource').map(e => e.name)"
        )
        assert [name for name in loaded if not name.startswith((gateway.url, "data:"))] == []


def test_the_console_links_to_the_docs_which_use_its_token(console, server):
    console.open(server, "levels")
    console.give_token(API_TOKEN)
    console.find("#panel")
    console.find(".top .docs").click()
    viewer = console.find("#viewer .swagger-ui")
    Select(console.find("#model")).select_by_visible_text("tax")
    console.until(lambda: console.find("#viewer .swagger-ui") != viewer)
    assert execute(console, try_route(console, "describe_model"))["name"] == "tax"
    deletion = try_route(console, "delete_model")
    assert console.find(f"{deletion} [placeholder=reference]").get_property("value") == ""
