import base64
import hashlib
import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from msgspec.structs import replace

from tests.support.pages import MARKUP, VARIANTS, ladder_file, model_file
from tests.support.policies import policy
from tests.support.served import rules_file, tree_file
from tests.support.tables import dataset
from whyso.explain.descriptions import model_text
from whyso.inference.predictor import Predictor
from whyso.models.registry import KINDS, kind_named
from whyso.pages.charts import charts
from whyso.schema.examples import example_record
from whyso.store.card import Card, FoldPlan, Period
from whyso.store.format.model_file import from_bytes, to_bytes
from whyso.training.recipe import Recipe


def test_the_variants_cover_every_kind():
    assert {from_bytes(model_file(kind))[0].name for kind in VARIANTS} == set(KINDS)


@pytest.mark.parametrize("kind", VARIANTS)
def test_every_kind_renders_and_markup_in_its_data_stays_text(kind, directory, view, written):
    directory.add("marked", model_file(kind))
    pages = [written(model_file(kind)), *(view("marked", tab) for tab in ("model", "case", "validation"))]
    assert all(f"purpose{MARKUP}" in page.texts for page in pages[:2])
    for page in pages:
        assert not page.tagged("img") + page.tagged("script")
        assert "injected" not in page.values("id")
        # The policy would block these, and the page would quietly lose them.
        assert not [name for _, own in page.elements for name in own if name == "style" or name[:2] == "on"]


def test_the_written_page_loads_nothing_and_its_policy_allows_only_its_styles(written, tmp_path):
    page = written(tree_file())
    styles = re.search("<style>(.*)</style>", (tmp_path / "page.html").read_text("utf-8"), re.DOTALL)[1]
    digest = base64.b64encode(hashlib.sha256(styles.encode()).digest()).decode()
    assert page.values("content")[0].startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert not page.values("src") + page.values("href") + page.tagged("form") + page.tagged("button")
    assert "url(" not in styles


def test_rules_are_shown_in_order_with_their_record(written):
    text = written(rules_file()).text
    assert "R1 IF marital_status = Married THEN No" in text
    assert "R2 IF refund = No AND income > 80 THEN Yes" in text
    assert "decided 3 rows covers 40.0%, 75.0% right default ELSE No" in text
    assert "covers the share of all training rows that fit it, even those that an earlier" in text


def test_rules_written_without_data_take_any_category(whyso, tmp_path, view):
    (tmp_path / "own.rules").write_text("R1: IF colour = red AND size > 3 THEN stop\nELSE go\n")
    whyso("compile", "own.rules", "--name", "own")
    page = view("own", "case")
    assert "R1 IF colour = red AND size > 3 THEN stop default ELSE go" in page.text
    assert page.values("list") == [page.tagged("datalist")[0]["id"]]
    assert {"value": "red"} in page.tagged("option")


def test_a_small_tree_is_drawn_whole_and_unfolded(written):
    page = written(tree_file())
    assert list(map(json.loads, page.values("data-id"))) == ["L1", "L2", "L3", "L4"]
    assert ["open" in split for split in page.tagged("details")] == [True] * 3
    assert "income 4 rows 2 leaves <= 80 No" in page.text


def test_a_large_tree_folds_and_says_what_is_not_drawn(written):
    page = written(ladder_file(2000))
    assert ["open" in split for split in page.tagged("details")] == [True] * 12 + [False] * 48
    assert len(page.values("data-id")) == 60
    assert "1,941 leaves, not drawn" in page.text
    assert (page.values("data-first-leaf"), page.values("data-leaves")) == (["61"], ["1941"])


def test_no_page_holds_training_rows(directory, view, written):
    table = pd.DataFrame({"x": [0, 1, 2, 3, 7654321, 1e7], "y": list("aaabbb")})
    model = Recipe.of("knn", {"k": 1, "reveal_examples": True}).fit(dataset(table))
    inner = Predictor(model, Card("knn"))
    holder = policy("LET p = probability(inner@1, a) IF p > 0.5 THEN go ELSE stop", inner=inner)
    for predictor in inner, holder:
        content = to_bytes(predictor.fitted, predictor.card)
        directory.add(predictor.fitted.name, content)
        assert "7654321" in model_text(predictor.fitted)
        for text in written(content).text, view(predictor.fitted.name).text, predictor._repr_html_():
            assert "answers show the values of those that vote" in text
            assert "7654321" not in text


def test_the_validation_tab_shows_each_period_or_says_that_there_are_no_scores(directory, view):
    model, card = from_bytes(model_file("rules"))
    plan = FoldPlan(time="month", periods=(Period("2024-01", "2024-03", 100, 50, auc=0.75),))
    directory.add("timed", to_bytes(model, replace(card, fold_plan=plan)))
    directory.add("unscored", to_bytes(model, Card("ripper")))
    assert "2024-01 to 2024-03 50 0.750" in view("timed", "validation").text
    assert "records no scores" in view("unscored", "validation").text


def test_a_scorecard_marks_each_line_that_an_answer_can_light_up(written):
    model, card = from_bytes(model_file("scorecard"))
    page = written(model_file("scorecard"))
    assert f"Base points {model.base_points}" in page.text
    lines = set(map(json.loads, page.values("data-id")))
    for record in example_record(model.encoder.features), {f.name: None for f in model.encoder.features}:
        terms = Predictor(model, card).explain([record])[0]["explanation"]["terms"]
        assert set() < {f"{term['feature']}\n{term['bin']}" for term in terms} <= lines


def test_scores_come_with_the_confusion_matrix(written):
    scores = from_bytes(model_file("rules"))[1].scores["cross_validation"]
    text = written(model_file("rules")).text
    assert f"Accuracy {scores.accuracy:.1%}" in text
    for (name, own), line in zip(scores.classes.items(), scores.confusion, strict=True):
        assert f"{name} {' '.join(map(str, line))} {own.precision:.1%} {own.recall:.1%}" in text


def test_a_weight_chart_shows_the_scores_that_an_answer_adds_up():
    model, card = from_bytes(model_file("linear"))
    high = model.schema.features[model.schema.positions["__proto__"]].profile.high
    record = example_record(model.encoder.features) | {"__proto__": high}
    terms = Predictor(model, card).explain([record])[0]["explanation"]["terms"]
    scores = next(term["scores"] for term in terms if term["feature"] == "__proto__").values()
    chart = next(
        chart for chart in charts(kind_named(model.name).figures(model)) if chart.feature == "__proto__"
    )
    cells = dict(chart.lines)[f"at {high:g}"]
    shown = [float(cell.text.replace("\N{MINUS SIGN}", "-")) for cell in cells]
    assert shown == pytest.approx(list(scores), abs=1e-3)
    assert [cell.bar[0] < 50 for cell in cells] == [score < 0 for score in scores]


def test_the_page_never_takes_the_place_of_a_model(whyso, tmp_path):
    (tmp_path / "tax.whyso").write_bytes(tree_file())
    assert "is a model" in whyso("show", "tax.whyso", "--html", "tax.whyso", fails=True).stderr
    assert (tmp_path / "tax.whyso").read_bytes() == tree_file()
    assert "nowhere" in whyso("show", "tax.whyso", "--html", "nowhere/tax.html", fails=True).stderr


def test_writing_a_page_needs_no_training_library(tmp_path):
    (tmp_path / "tax.whyso").write_bytes(tree_file())
    absent = "import sys; sys.modules.update(dict.fromkeys(['pandas', 'sklearn', 'numba', 'scipy']))"
    command = [sys.executable, "-c", f"{absent}; from whyso.cli import main; main()"]
    subprocess.run([*command, "show", "tax.whyso", "--html", "tax.html"], cwd=tmp_path, check=True)
    assert "marital_status" in (tmp_path / "tax.html").read_text("utf-8")
