"""evaluate, compare and distill."""

import json
import math
from pathlib import Path

import pytest

from whyso import load
from whyso.evaluation import comparison
from whyso.tables.datasets.labelled import read_labelled_table
from whyso.tables.datasets.roles import Roles
from whyso.tables.read_options import ReadOptions
from whyso.training.recipe import Recipe


def test_evaluate_counts_what_it_can_and_tells_the_rest(whyso, train):
    train()
    content = "age,home,truth\n25,rent,no\n25,own,YES\n50,own,no\n50,own,maybe\n50,own,\n"
    result = whyso("evaluate", "loans", "-", "--target", "truth", "--json", stdin=content)
    scores = json.loads(result.stdout)
    assert (scores["rows"], scores["accuracy"]) == (4, 0.5)
    assert scores["confusion"] == [[1, 1, 0], [0, 1, 0], [0, 1, 0]]
    assert "'maybe'" in result.stderr
    assert "left out: 1" in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("age,home\n25,own\n", "no column 'y'"),
        ("age,home,y\n25,own,1\n", "classes are"),
        ("age,home,y", "no rows"),
    ],
)
def test_evaluate_needs_the_true_labels(whyso, train, content, cause):
    train()
    assert cause in whyso("evaluate", "loans", "-", stdin=content, fails=True).stderr


def test_compare_ranks_learners_on_the_folds_that_train_uses(whyso, train, loans):
    flags = "compare", loans, "--target", "y", "-a", "oner", "-a", "ripper", "--folds", 3
    best, other = json.loads(whyso(*flags, "--json").stdout)["results"]
    trained = json.loads(train("--folds", 3, "--json").stdout)["scores"]["cross_validation"]
    assert (best["algorithm"], best["accuracy"]) == ("ripper", trained["accuracy"])
    assert other["accuracy"] < best["accuracy"]
    assert "±" in whyso(*flags).stdout


def test_compare_skips_a_learner_that_does_not_apply(whyso, loans):
    printed = whyso("compare", loans, "--target", "y", "-a", "oner", "-a", "cart-regression").stdout
    assert "Skipped cart-regression: cart-regression needs a numeric target" in printed


def test_compare_skips_a_learner_whose_time_grows_too_fast(loans, monkeypatch):
    header, *rows = Path(loans).read_text().splitlines(keepends=True)
    Path(loans).write_text(header + "".join(rows) * 30)
    data = read_labelled_table(loans, ReadOptions(), Roles("y")).data
    growth = {"oner": lambda rows: rows * 1e-5, "ripper": lambda rows: rows**2 * 1e-4}
    monkeypatch.setattr(
        comparison, "_fold_seconds", lambda recipe, sample, _: growth[recipe.learner.name](len(sample))
    )
    recipes = [Recipe.of("oner"), Recipe.of("ripper")]
    (skipped,) = comparison.compare(recipes, data, 2, 0, 60).skipped
    assert "--algorithm ripper" in skipped.reason
    assert not comparison.compare(recipes, data, 2, 0, math.inf).skipped


def test_distilled_rules_imitate_the_model_and_not_the_labels(whyso, loans):
    Path("policy.rules").write_text("IF age > 44 AND home != own THEN review\nELSE pass\n")
    whyso("compile", "policy.rules")
    saved = json.loads(whyso("distill", "policy", loans, "--json").stdout)
    assert saved["name"] == "policy-rules"
    assert saved["scores"]["fidelity"]["accuracy"] > 0.95
    results = load("models/policy-rules/1.whyso").predict([{"age": n, "home": "rent"} for n in (44, 45)])
    assert [result["prediction"] for result in results] == ["pass", "review"]


def test_distill_needs_enough_rows(whyso, train):
    train()
    assert "at least 5 rows" in whyso("distill", "loans", "-", stdin="age,home\n25,own\n", fails=True).stderr
