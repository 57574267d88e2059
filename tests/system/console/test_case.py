"""Working a case."""

import json

import pytest
from selenium.webdriver import Keys

from tests.support.browser import resize
from tests.support.cards import loan_card, with_feature
from tests.support.console import PHONE
from tests.support.pages import MARKUP, VARIANTS, ladder_file, model_file
from tests.support.policies import policy
from tests.support.served import rules_file, stocked, tree_file
from tests.support.server import serving
from whyso.inference.predictor import Predictor
from whyso.rulelang.compiler import compile_rules
from whyso.schema.spec import Spec
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.location import open_directory


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    """A server with every kind of model, which no test changes."""
    models = stocked(tmp_path_factory.mktemp("gallery"))
    directory = open_directory(models)
    for kind in VARIANTS:
        directory.add(kind, model_file(kind))
    directory.add("tax-rules", rules_file())
    directory.add("ladder", ladder_file(40))
    with serving(models) as server:
        yield server


@pytest.mark.parametrize("kind", VARIANTS)
def test_every_kind_answers_its_example_as_the_api_does_and_fits_a_phone(console, gallery, kind):
    example = gallery.get(f"/v1/models/{kind}").json["example"]
    [result] = gallery.post(f"/v1/models/{kind}/explain", {"records": [example]}).json["results"]
    console.open(gallery, f"{kind}/case")
    assert console.find(".reason").get_attribute("textContent") == result["reason"]
    assert bool(console.lit()) == (
        kind == "scorecard" or result["explanation"]["kind"] in ("rule", "votes", "path")
    )
    assert bool(console.all(".counterfactual")) == (kind != "regression")
    assert not console.all("#injected")
    assert console.browser.title == f"{kind}@1 · Case · whyso"
    assert not console.overflows()
    resize(console.browser, PHONE)
    assert not console.overflows()


def test_labels_stand_for_names_and_stay_text(console, models):
    spec = Spec.of({"columns": {"x": {"label": MARKUP, "min": 0}}})
    rules = compile_rules("IF x > 5 THEN a ELSE b", spec=spec)
    open_directory(models).add("labelled", to_bytes(rules, Card("compiled")))
    with serving(models) as server:
        console.open(server, "labelled/case")
        for part in ".counterfactual", ".fields", ".rules", ".minimal":
            console.sees(part, "injected")
        assert not console.all("#injected")
        console.fill(x="-1")
        console.sees("#answer", "takes numbers from 0 up")


def test_a_card_shows_its_score_and_its_codes_as_text(console, models):
    card = with_feature(loan_card(), "income", code=MARKUP, reason=MARKUP)
    open_directory(models).add("card", to_bytes(card, Card("scorecard")))
    with serving(models) as server:
        console.open(server, "card/case")
        console.fill(age="20", income="10", home="rent", purpose="3", guarantor="no")
        console.sees("#answer .score", "Score 430")
        assert [line.text for line in console.all(".codes li")][:2] == [
            f"{MARKUP} {MARKUP}",
            "age Age: up to 29",
        ]
        assert not console.all("#injected")


def test_the_fired_rule_lights_up_and_the_counterfactual_can_be_applied(console, gallery):
    console.open(gallery, "tax-rules/case")
    console.fill(refund="No", marital_status="Single", income="95")
    console.sees(".counterfactual", "95 → 80")
    assert console.lit() == ["R2"]
    console.find(".counterfactual button").click()
    console.until(lambda: console.lit() == ["default"])
    assert console.field("income").get_attribute("value") == "80"
    assert console.find(".prediction").text == "No"


def test_the_counterfactual_leaves_fixed_features_alone(console, gallery):
    console.open(gallery, "tax-rules/case")
    console.fill(refund="No", marital_status="Single", income="95")
    console.find("#steering summary").click()
    refund, status, income = console.all("[data-fixed]")
    income.click()
    refund.click()
    console.sees(".counterfactual", "Single → Married")
    status.click()
    console.sees(".counterfactual", "No allowed change")
    console.find("#aim").send_keys("Yes")
    console.sees(".counterfactual", "already")


def test_a_missing_value_lights_every_path_and_a_half_typed_one_none(console, gallery):
    console.open(gallery, "tax/case")
    console.fill(refund="No", marital_status="Single", income="")
    console.until(lambda: console.lit() == ["L1", "L2"])
    console.fill(income="1e")
    console.sees("#answer", "income must be a number")
    assert console.lit() == []
    console.find("[type=reset]").click()
    console.until(lambda: len(console.lit()) == 1)


def test_a_folded_tree_opens_along_the_path(console, gallery):
    console.open(gallery, "ladder/case")
    console.until(lambda: console.lit() == ["L1"])
    [leaf] = console.all("[data-id='\"L31\"']")
    assert not leaf.is_displayed()
    console.fill(x="30")
    console.until(lambda: console.lit() == ["L31"])
    assert leaf.is_displayed()
    resize(console.browser, PHONE)
    assert not console.overflows()


def test_the_back_button_returns_to_the_last_model(console, gallery):
    console.open(gallery, "tax/case")
    console.find("nav [href='#ladder/case']").click()
    console.sees("h1", "ladder@1")
    console.browser.back()
    assert console.sees("h1", "tax@1")


def test_only_what_someone_asked_goes_into_the_decision_log(console, models, tmp_path):
    log = tmp_path / "decisions"
    with serving(models, decision_log=log) as server:
        console.open(server, "tax/case")
        console.fill(income="123")
        console.find("#trial .primary").click()
        console.find(".reason")
    [line] = [line for file in log.rglob("*.jsonl") for line in file.read_text().splitlines()]
    assert json.loads(line)["record"]["income"] == 123
    assert "console" in json.loads(line).values()


def test_the_written_page_is_styled_and_folds_without_a_script(console, whyso, tmp_path):
    (tmp_path / "tax.whyso").write_bytes(tree_file())
    whyso("show", "tax.whyso", "--html", "tax.html")
    resize(console.browser, PHONE)
    console.browser.get((tmp_path / "tax.html").as_uri())
    assert console.find(".card").value_of_css_property("border-top-style") == "solid"
    assert not console.overflows()
    leaf = console.find(".leaf")
    console.find("summary").click()
    assert not leaf.is_displayed()


def test_a_policy_shows_its_rule_its_lets_and_its_models_answer(console, tmp_path):
    text = 'LET points = score(card@1) IF a != COLUMN b THEN refer CODE K "<b>differ</b>" ELSE approve'
    rules = policy(text, card=Predictor(loan_card(), Card("scorecard")))
    open_directory(tmp_path).add("lending", to_bytes(rules.fitted, rules.card))
    with serving(tmp_path) as server:
        console.open(server, "lending/case")
        console.fill(a="x", b="y")
        console.sees("#answer .codes", "<b>differ</b>")
        console.sees("#answer .minimal", "a != COLUMN b")
        console.sees("#answer .terms", "score(card@1)")
        assert console.lit() == ["R1"]
        console.find("#answer .held summary").click()
        console.sees("#answer .held", "Base points")
        resize(console.browser, PHONE)
        assert not console.overflows()


def test_the_keyboard_alone_tries_a_record_and_folds_a_tree(console, gallery):
    console.open(gallery, "tax/case")
    console.find(".reason")
    console.press(Keys.TAB, Keys.ENTER)
    assert console.all("h1:focus")
    console.tab_to("select")
    console.press("No", Keys.TAB, "Single", Keys.TAB, "70", Keys.ENTER)
    console.until(lambda: console.lit() == ["L1"])
    console.tab_to(".tree summary")
    console.press(Keys.ENTER)
    assert not console.all(".tree .leaf")[0].is_displayed()
