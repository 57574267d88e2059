"""Entering, keeping and changing a record."""

import json

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from tests.support.pages import MARKUP
from tests.support.served import rules_file, stocked
from tests.support.server import serving
from whyso.rulelang.compiler import compile_rules
from whyso.schema.spec import Spec
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.location import open_directory

SINGLE = {"refund": "No", "marital_status": "Single", "income": 95}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    models = stocked(tmp_path_factory.mktemp("models"))
    directory = open_directory(models)
    directory.add("tax", rules_file())
    written = {
        "labelled": compile_rules(
            "IF x > 5 THEN a ELSE b", spec=Spec.of({"columns": {"x": {"label": MARKUP, "min": 0}}})
        ),
        "other": compile_rules("IF income > 90 AND debt > 1 THEN a ELSE b"),
        "long": compile_rules(f"IF {' AND '.join(f'x{place} > 1' for place in range(30))} THEN a ELSE b"),
    }
    for name, rules in written.items():
        directory.add(name, to_bytes(rules, Card("compiled")))
    return models


@pytest.fixture(scope="module")
def server(folder):
    with serving(folder) as started:
        yield started


@pytest.fixture(scope="module")
def logging(folder, tmp_path_factory):
    """A server with a decision log, and a function that lists the logged decisions."""
    log = tmp_path_factory.mktemp("decisions")

    def decisions():
        return [json.loads(line) for file in log.rglob("*.jsonl") for line in file.read_text().splitlines()]

    with serving(folder, decision_log=log) as started:
        yield started, decisions


def open_single(console, server):
    console.open(server, "tax@2/case")
    console.paste(json.dumps(SINGLE))


def hold(console, *features):
    if not console.all("#steering details[open]"):
        console.find("#steering summary").click()
    for feature in features:
        console.find(f"[data-fixed='{json.dumps(feature)}']").click()


def test_a_number_is_read_as_it_was_meant_or_refused_by_name(console, server):
    open_single(console, server)
    console.fill(income="95,5")
    console.sees("#change", "95.5 → 80")
    console.press(Keys.TAB)
    assert console.value("income") == "95.5"
    for unclear in "1,234", "1e", "1e999":
        console.fill(income=unclear)
        console.sees("#verdict .problem", unclear)
        assert "income" in console.find("#verdict .problem").text
        assert console.field("income").get_attribute("aria-invalid") == "true"
        assert console.lit() == []


def test_the_mouse_wheel_leaves_a_number_alone(console, server):
    open_single(console, server)
    field = console.field("income")
    field.click()
    ActionChains(console.browser).scroll_from_origin(ScrollOrigin.from_element(field), 0, 60).perform()
    console.until(lambda: console.browser.execute_script("return scrollY"))
    assert console.value("income") == "95"


def test_a_long_form_hides_no_field_and_the_steering_is_in_sight(console, server):
    console.open(server, "long/case")
    console.answered()
    form = console.find("#trial")
    assert "30 fields" in form.text
    assert form.get_property("scrollHeight") == form.get_property("clientHeight")
    assert console.in_sight("#aim")
    assert console.in_sight("#steering summary")


def test_a_double_click_applies_once_and_each_step_can_be_undone(console, server):
    open_single(console, server)
    console.sees("#change", "95 → 80")
    assert console.lit() == ["R2"]
    console.find("#apply").click()
    console.until(lambda: console.lit() == ["default"])
    # The worst case: the second click lands after the next answer has come.
    second_click = "arguments[0].dispatchEvent(new MouseEvent('click', {detail: 2}))"
    console.browser.execute_script(second_click, console.find("#apply:enabled"))
    assert console.value("income") == "80"
    assert console.find(".prediction").text == "No"
    console.fill(income="123")
    console.find("#reset").click()
    for before in "123", "80", "95":
        console.find("#undo").click()
        assert console.value("income") == before


def test_held_features_are_named_and_outlast_a_reset_and_a_reload(console, server):
    open_single(console, server)
    hold(console, "income", "refund")
    console.sees("#change", "Single → Married")
    hold(console, "marital_status")
    console.sees("#change", "No allowed change")
    console.find("#aim").send_keys("Yes")
    console.sees("#change", "already")
    console.find("#reset").click()
    console.browser.refresh()
    console.sees("#held", "refund, marital_status, income")
    assert len(console.all(".fields .fixed")) == 3
    assert console.find("#aim").get_property("value") == '"Yes"'


def test_with_a_log_nothing_is_asked_unbidden_and_a_stale_change_cannot_be_applied(console, logging):
    server, decisions = logging
    before = len(decisions())
    open_single(console, server)
    console.sees("#pending", "Press Explain")
    ActionChains(console.browser).double_click(console.find("#explain")).perform()
    console.sees("#change", "95 → 80")
    hold(console, "income")
    assert not console.find("#apply").is_enabled()
    assert console.find("#pending").is_displayed()
    console.browser.refresh()
    console.sees("#held", "income")
    console.find("#explain").click()
    console.answered()
    assert "income" not in console.find("#change").text
    assert [(own["record"], own["caller_id"]) for own in decisions()[before:]] == [(SINGLE, "console")] * 2


def test_a_record_outlasts_a_reload_and_goes_to_other_models_but_into_no_address(console, server):
    console.open(server, "tax/case")
    console.fill(income="97.53197531")
    console.browser.refresh()
    assert console.value("income") == "97.53197531"
    for reference in "tax@2", "other":
        console.find("#open-carry").click()
        console.find("#carry-to").send_keys(reference)
        console.find("#carry-dialog .primary").click()
        console.sees("h1", reference)
        assert console.value("income") == "97.53197531"
    console.sees("#mismatches", "and so missing: debt")
    console.sees("#mismatches", "Not read by this model: refund, marital_status")
    console.answered()
    assert "53197531" not in console.browser.current_url + server.log_text()
    console.browser.back()
    assert console.sees("h1", "tax@2")


def test_a_record_is_pasted_as_people_have_it(console, server):
    console.open(server, "tax@2/case")
    forms = [
        json.dumps({"records": [SINGLE | {"income": 1.5}]}),
        json.dumps({"id": "d1", "probabilities": {"No": 1}, "record": SINGLE | {"income": 2.5}}),
        "income\trefund\tmarital_status\r\n3,5\tNo\tSingle\r\n",
        '\ufeff"income";refund;"marital_status"\n4,5;No;Single\n;;\n',
        'note,income,refund,marital_status\n"a, ""b""\nc", 5.5 ,No,Single',
    ]
    for place, text in enumerate(forms, start=1):
        console.paste(text)
        assert [console.value(name) for name in SINGLE] == ['"No"', '"Single"', f"{place}.5"]
    console.paste(json.dumps(SINGLE | {"marital_status": "Singel"}))
    console.sees("#verdict .problem", "has no category 'Singel'")
    console.find("#open-paste").click()
    assert json.loads(console.find("#pasted").get_property("value"))["marital_status"] == "Singel"


def test_a_paste_that_is_not_one_record_is_refused_and_changes_nothing(console, server):
    open_single(console, server)
    refusals = {
        '{"income": 1': "not valid JSON",
        "income\n1\n2": "holds 2",
        "income,refund\n1,5,No": "Names: 2, values: 3",
        "income,income\n1,2": "Two columns",
        '{"income": [1]}': "income holds a list",
        "No,Single,1\nYes,Married,2": "none of this model's columns",
    }
    for text, cause in refusals.items():
        console.paste(text)
        console.sees("#paste-dialog .problem", cause)
        console.press(Keys.ESCAPE)
    assert console.value("income") == "95"


def test_labels_stand_for_names_and_stay_text(console, server):
    console.open(server, "labelled/case")
    for part in "#change", ".fields", ".rules", ".minimal":
        console.sees(part, "injected")
    console.fill(x="-1")
    console.sees("#answer", "takes numbers from 0 up")
    assert MARKUP in console.find("#answer").text
    assert not console.all("#injected")


def test_the_keyboard_alone_reaches_a_case_tries_a_record_and_folds_a_tree(console, server):
    console.open(server, "tax")
    console.find("#model")
    console.press(Keys.TAB, Keys.ENTER)
    assert console.all("h1:focus")
    console.tab_to(".tabs [href='#tax/case']")
    console.press(Keys.ENTER)
    console.answered()
    console.tab_to("select")
    console.press("No", Keys.TAB, "Single", Keys.TAB, "70", Keys.ENTER)
    console.until(lambda: console.lit() == ["L1"])
    console.tab_to(".tree summary")
    console.press(Keys.ENTER)
    assert not console.all(".tree .leaf")[0].is_displayed()
