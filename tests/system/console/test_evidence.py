"""What the console and the written page show of a model and its answers."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from tests.support.browser import resize
from tests.support.cards import loan_card, with_feature
from tests.support.console import PHONE
from tests.support.pages import MARKUP, VARIANTS, ladder_file, model_file
from tests.support.policies import policy
from tests.support.served import stocked
from tests.support.server import serving
from tests.support.tables import dataset
from whyso.importers.conversion import convert
from whyso.inference.predictor import Predictor
from whyso.models.threshold import with_threshold
from whyso.pages.description import MAX_RULES
from whyso.rulelang.compiler import compile_rules
from whyso.store.card import Card
from whyso.store.format.model_file import from_bytes, to_bytes
from whyso.store.repository.location import open_directory
from whyso.training.recipe import Recipe

LENDING = 'LET points = score(card@1) IF a != COLUMN b THEN refer CODE K "<b>differ</b>" ELSE approve'
A4 = 680  # pixels between the margins


def fitted(algorithm, table, **options):
    recipe = Recipe.of(algorithm, options)
    return to_bytes(recipe.fit(dataset(table, regression=recipe.learner.regression)), Card(algorithm))


def wide_table():
    """Twenty numbers, each of which counts."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 20)).round(2)).add_prefix("x")
    return table.assign(y=np.where(table.sum(axis=1) > 0, "high", "low"))


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    """A server with every kind of model, which no test changes."""
    models = stocked(tmp_path_factory.mktemp("gallery"))
    lending = policy(LENDING, card=Predictor(loan_card(), Card("scorecard")))
    many = "\n".join(f"IF x <= {place} THEN a" for place in range(MAX_RULES + 1))
    thirds = pd.DataFrame({"x": [0] * 30 + [1] * 30, "y": [1000, 1000, 1001] * 10 + [5000] * 30})
    forest = RandomForestClassifier(3, max_depth=3, random_state=0)
    forest = convert(forest.fit(wide_table().drop(columns="y"), wide_table().y))
    bayes, card = from_bytes(fitted("naive-bayes", wide_table(), numeric="gaussian"))
    files = {kind: model_file(kind) for kind in VARIANTS} | {
        "ladder": ladder_file(80),
        "many": to_bytes(compile_rules(f"{many} ELSE b"), Card("compiled")),
        "card": to_bytes(with_feature(loan_card(), "income", code=MARKUP, reason=MARKUP), Card("scorecard")),
        "lending": to_bytes(lending.fitted, lending.card),
        "wide": to_bytes(bayes, card),
        "wary": to_bytes(with_threshold(bayes, "high", 0.01), card),
        "forest": to_bytes(forest.converted, Card("imported")),
        "certain": fitted(
            "naive-bayes", pd.DataFrame({"x": list("aaab") * 5, "y": list("pppq") * 5}), smoothing=0
        ),
        "people": fitted("knn", wide_table(), k=15, reveal_examples=True),
        "thirds": fitted("cart-regression", thirds),
    }
    for name, content in files.items():
        open_directory(models).add(name, content)
    with serving(models) as server:
        yield server


def example_result(server, name, **changes):
    record = server.get(f"/v1/models/{name}").json["example"] | changes
    return server.post(f"/v1/models/{name}/explain", {"records": [record]}).json["results"][0]


def figures(console):
    return [float(line[-1].replace("\N{MINUS SIGN}", "-")) for line in console.cells(".waterfall")]


@pytest.mark.parametrize("kind", VARIANTS)
def test_every_kind_answers_its_example_as_the_api_does_and_fits_a_phone(console, gallery, kind):
    result = example_result(gallery, kind)
    explanation = result["explanation"]
    console.open(gallery, f"{kind}/case")
    reason = console.find(".reason").get_attribute("textContent")
    if kind == "regression":
        assert reason.rpartition(" ")[0] == result["reason"].rpartition(" ")[0]
    else:
        assert reason == result["reason"]
    assert bool(console.lit()) == (kind == "scorecard" or explanation["kind"] in ("rule", "votes", "path"))
    if explanation["kind"] == "sum" and kind != "scorecard":
        *steps, total = figures(console)
        first, second = sorted(result["probabilities"].values(), reverse=True)[:2]
        assert sum(steps) == pytest.approx(total)
        assert total == pytest.approx(math.log(first / second), abs=0.051)
    assert bool(console.all("#change > *")) == (kind != "regression")
    assert not console.all("#injected")
    assert console.browser.title == f"{kind}@1 · Case · whyso"
    assert not console.overflows()
    resize(console.browser, PHONE)
    assert not console.overflows()


def test_the_scores_stand_in_the_heading_and_each_tab_has_an_address(console, gallery):
    accuracy = gallery.get("/v1/models/tree").json["scores"]["cross_validation"]["accuracy"]
    resize(console.browser, PHONE, 740)
    console.open(gallery, "tree")
    console.sees(".headline", f"{accuracy:.1%}")
    assert console.in_sight(".headline")
    assert not console.overflows(".tabs")
    assert not console.overflows()
    console.turn_to("validation")
    console.browser.refresh()
    console.find(".confusion")
    assert not console.overflows()


def test_a_waterfall_sums_what_it_does_not_list(console, gallery):
    console.open(gallery, "wide/case")
    console.sees(".waterfall", "12 other features")
    *steps, total = figures(console)
    assert (len(steps), sum(steps)) == (10, pytest.approx(total))
    console.find(".waterfall button").click()
    *steps, same = figures(console)
    assert (len(steps), sum(steps), same) == (21, pytest.approx(total), total)


def test_a_forests_waterfall_ends_on_its_probability(console, gallery):
    probability = max(example_result(gallery, "forest")["probabilities"].values())
    console.open(gallery, "forest/case")
    *steps, total = figures(console)
    assert sum(steps) == pytest.approx(total)
    assert total == pytest.approx(100 * probability, abs=0.051)


def test_a_sum_says_when_a_cut_off_or_a_ruled_out_class_decides(console, gallery):
    console.open(gallery, "wary/case")
    console.fill(x0="-2", x1="-2")
    console.answered()
    assert figures(console)[-1] < 0
    assert "the cut-off makes high the answer" in console.find(".waterfall").text
    console.open(gallery, "certain/case")
    assert console.cells(".conditions") == [["x = a", "q "]]


def test_a_warning_names_its_feature(console, gallery):
    console.open(gallery, "wide/case")
    console.fill(x7="500")
    assert console.sees("#answer .warning", "x7: 500 is far outside")


def test_a_card_lights_its_bins_and_shows_its_score_and_codes(console, gallery):
    console.open(gallery, "card/case")
    console.paste(json.dumps({"age": 20, "income": 10, "home": "rent", "purpose": "3", "guarantor": "no"}))
    console.sees("#answer .score", "Score 430")
    codes = [line.text for line in console.all(".codes li")]
    assert codes[:2] == [f"{MARKUP} {MARKUP}", "Age: up to 29"]
    assert "age\nup to 29" in console.lit()
    assert console.find(".scorecard [data-id^='\"age'] .badge").text == "reason 2"
    assert not console.all("#injected")


def test_a_policy_shows_its_rule_and_the_model_beneath(console, gallery):
    console.open(gallery, "lending/case")
    console.fill(a="x", b="y")
    console.answered()
    console.sees("#answer .codes", "<b>differ</b>")
    assert console.cells(".conditions") == [["a != COLUMN b", "x"]]
    console.sees("#why .terms", "score(card@1)")
    console.sees("#why .held", "Base points")
    rule, *bins = console.lit()
    assert rule == "R1"
    assert len(bins) == len(console.all("[data-held] .scorecard [aria-current]")) == len(loan_card().used)


def test_blended_paths_show_their_weights_and_the_heaviest_is_shown_first(console, gallery):
    paths = example_result(gallery, "tax", refund="No", marital_status="Single", income=None)
    paths = paths["explanation"]["paths"]
    assert [path["id"] for path in paths] == ["L2", "L1"]
    console.open(gallery, "tax/case")
    console.paste('{"refund": "No", "marital_status": "Single", "income": null}')
    console.until(lambda: console.lit() == ["L1", "L2"])
    weights = [f"{path['weight']:.1%}" for path in paths]
    assert [line[-1] for line in console.cells(".paths")] == weights
    console.find("#evidence p > button").click()
    assert f"weight {weights[0]}" in console.find("[data-id='\"L2\"'] .node:focus").text


def test_a_deep_leaf_is_unfolded_and_brought_into_sight_on_a_phone(console, gallery):
    resize(console.browser, PHONE, 740)
    console.open(gallery, "ladder/case")
    console.until(lambda: console.lit() == ["L1"])
    assert not console.all("[data-id='\"L41\"']")[0].is_displayed()
    console.fill(x="40")
    console.until(lambda: console.lit() == ["L41"])
    console.find("#evidence p > button").click()
    assert console.in_sight("[aria-current] .node")
    assert not console.overflows()


def test_a_leaf_or_rule_that_is_not_drawn_is_named_with_its_conditions(console, gallery):
    console.open(gallery, "ladder/case")
    console.fill(x="70")
    console.sees(".undrawn", "leaves out L71")
    assert "21 leaves, not drawn" in console.find("#model [aria-current]").text
    assert console.cells(".conditions")[-1] == ["x <= 70", "70"]
    console.open(gallery, "many/case")
    console.paste(json.dumps({"x": MAX_RULES}))
    console.sees(".undrawn", f"leaves out R{MAX_RULES + 1}")
    assert console.cells(".conditions") == [[f"x <= {MAX_RULES}", str(MAX_RULES)]]


def test_a_regression_answers_with_six_digits(console, gallery):
    console.open(gallery, "thirds/case")
    for x, answer in (0, "≈1000.33"), (None, "≈3000.17"):
        console.paste(json.dumps({"x": x}))
        console.sees(".prediction", answer)
        assert "3333" not in console.find("#panel").text
        assert "6666" not in console.find("#panel").text


def test_revealed_rows_are_the_neighbours_and_every_vote_is_counted(console, gallery):
    voters = example_result(gallery, "people")["explanation"]["neighbors"]
    console.open(gallery, "people/case")
    [feature, _, *values] = console.cells(".examples")[0]
    assert list(map(float, values)) == [voter["values"][feature] for voter in voters[:10]]
    votes = [float(line[-1]) for line in console.cells(".terms")]
    assert sum(votes) == pytest.approx(sum(voter["vote"] for voter in voters), rel=1e-3)


def test_the_written_page_folds_unfolds_and_prints_every_leaf_without_a_script(console, whyso, tmp_path):
    (tmp_path / "ladder.whyso").write_bytes(ladder_file(20))
    whyso("show", "ladder.whyso", "--html", "ladder.html")
    resize(console.browser, PHONE)
    console.browser.get((tmp_path / "ladder.html").as_uri())
    assert console.find(".card").value_of_css_property("border-top-style") == "solid"
    assert not console.overflows()

    def leaves():
        script = "return [...document.querySelectorAll('.leaf')].filter(own => own.offsetWidth).length"
        return console.browser.execute_script(script)

    assert leaves() == 12
    console.find("summary").click()
    assert leaves() == 0
    console.find(".unfold").click()
    assert leaves() == 21
    console.find(".unfold").click()
    console.as_on_paper()
    assert leaves() == 21


def test_the_written_page_keeps_wide_tables_and_deep_trees_on_the_paper(console, whyso, tmp_path):
    table = pd.DataFrame({"x": list("abc") * 100, "y": [f"a-long-class-{row % 25}" for row in range(300)]})
    resize(console.browser, A4)
    for name, content in ("classes", fitted("naive-bayes", table)), ("ladder", ladder_file(80)):
        (tmp_path / f"{name}.whyso").write_bytes(content)
        whyso("show", f"{name}.whyso", "--html", f"{name}.html")
        console.browser.get((tmp_path / f"{name}.html").as_uri())
        console.as_on_paper()
        assert {own.value_of_css_property("overflow-x") for own in console.all(".wide")} == {"visible"}
        assert not console.overflows()
