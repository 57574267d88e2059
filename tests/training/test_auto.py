from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from tests.support.tables import dataset, fit_model, loans
from whyso.models.conditions import all_hold
from whyso.schema.spec import Spec
from whyso.training.recipe import Recipe
from whyso.training.rule_search import problem
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.boxes import BinnedRows, covers
from whyso.training.rule_search.teacher import teach


def defaults(rows, seed=0, base=-3.3):
    """About 5% go bad, and hardly anybody is more likely to than not."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "rate": rng.normal(12, 4, rows),
            "income": rng.lognormal(11, 0.5, rows),
            "home": rng.choice(["own", "rent", "other"], rows),
            "noise": rng.random(rows),
        }
    )
    risk = expit(base + 0.18 * (table.rate - 12) - 0.8 * (np.log(table.income) - 11))
    return table.assign(y=np.where(rng.random(rows) < risk, "bad", "good"))


@pytest.fixture(scope="module")
def risk_list():
    return fit_model("auto", defaults(6000))


def test_it_ranks_a_rare_class_with_probabilities_that_hold_on_fresh_rows(risk_list):
    fresh = dataset(defaults(40_000, seed=1))
    bad, risks = fresh.labels == 0, risk_list.answer(fresh.rows).probabilities[:, 0]
    assert roc_auc_score(bad, risks) > 0.68
    assert log_loss(bad, risks) < 0.95 * log_loss(bad, np.full(len(bad), bad.mean()))
    assert np.abs(pd.Series(bad).groupby(risks).transform("mean") - risks).mean() < 0.015


def test_rules_with_one_label_are_kept_apart_by_their_risk(risk_list):
    risks = [rule.probabilities[0] for rule in risk_list.rules if rule.label == 1]
    assert len(set(risks)) >= 4
    assert max(risks) > 5 * min(risks)


def test_rules_are_short_with_round_thresholds_and_enough_rows(risk_list):
    assert risk_list.size <= 16
    assert min(rule.decided for rule in risk_list.rules) >= 20
    bounds = [test for rule in risk_list.rules for test in rule.conditions if test.op in ("<=", ">")]
    assert bounds
    assert all(float(f"{test.values[0]:.3g}") == test.values[0] for test in bounds)


@pytest.mark.parametrize("max_size", [1, 2, 5])
def test_max_size_is_obeyed(max_size):
    assert fit_model("auto", loans(), max_size=max_size).size == max_size


@pytest.mark.parametrize("most", [1, 2])
def test_max_conditions_is_obeyed(most):
    model = fit_model("auto", loans(600), max_conditions=most)
    assert max(len(rule.conditions) for rule in model.rules) == most


def test_on_a_concept_shaped_like_a_tree_it_beats_ripper_and_is_near_c45():
    data, fresh = dataset(loans(500)), dataset(loans(3000, seed=1))
    models = (Recipe.of(name).fit(data) for name in ("auto", "c45", "ripper"))
    auto, c45, ripper = ((model.predict(fresh.rows) == fresh.labels).mean() for model in models)
    assert auto > max(c45 - 0.06, ripper + 0.03)


@pytest.mark.parametrize("seed", range(4))
def test_no_rule_is_spent_on_the_edge_of_a_clean_interval(seed):
    table = pd.DataFrame({"age": range(10, 70)})
    model = fit_model("auto", table.assign(y=np.where(table.age.between(20, 39), "yes", "no")), seed)
    assert [rule.decided for rule in model.rules] == [20, 40]


def test_a_clean_concept_gets_its_shortest_list():
    table = loans(400, missing=0)
    table["decision"] = np.where(table.age.between(30, 50) & (table.home != "own"), "yes", "no")
    model, data = fit_model("auto", table), dataset(table)
    assert [len(rule.conditions) for rule in model.rules] in ([3, 0], [2, 1, 0], [1, 2, 0], [1, 1, 1, 0])
    assert (model.predict(data.rows) == data.labels).all()


def test_a_clean_bound_is_exact_although_the_search_sees_bins():
    table = pd.DataFrame({"amount": np.arange(3000.0)})
    model = fit_model("auto", table.assign(y=np.where(table.amount > 2222, "a", "b")))
    assert [test.values for test in model.rules[0].conditions] == [(pytest.approx(2222, abs=3),)]


def test_missingness_itself_can_be_the_rule():
    table = loans(300, missing=0.2).assign(decision=lambda t: np.where(t.income.isna(), "ask", "go on"))
    assert "income is" in fit_model("auto", table).reasons[0]


def test_noise_gets_no_rule():
    assert fit_model("auto", defaults(2000).assign(y=defaults(2000, seed=1).y)).size == 1


def test_a_sample_keeps_every_row_of_a_rare_class_and_the_risks_keep_their_level(monkeypatch):
    monkeypatch.setattr(problem, "MAX_ROWS", 2000)
    data = dataset(defaults(30_000, base=-5.5))
    sample = problem.class_sample(data, np.random.default_rng(0))
    assert (len(sample), np.sum(sample.labels == 0)) == (2000, np.sum(data.labels == 0))
    risks = Recipe.of("auto").fit(data).answer(data.rows).probabilities[:, 0]
    assert risks.mean() == pytest.approx(np.mean(data.labels == 0), rel=0.1)
    assert risks.max() > 5 * risks.min()


@pytest.mark.parametrize("seed", range(6))
def test_risk_never_moves_against_a_monotone_feature(seed):
    """The labels bend both ways, so that a free list would break the constraint."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(800, 3)).round(1), columns=["up", "down", "free"])
    odds = 2 * np.sin(rng.uniform(1, 3) * table.up) + table.up - table.down * (1 + table.free)
    table = table.mask(rng.random(table.shape) < 0.05)
    table["y"] = np.where(rng.random(800) < expit(odds), "bad", "good")
    spec = Spec.of({"columns": {"up": {"monotone": "increasing"}, "down": {"monotone": "decreasing"}}})
    data = dataset(table, spec=spec, positive="bad")
    model = Recipe.of("auto", seed=seed).fit(data)
    assert {0, 1} <= set(model.used)
    for feature, sign in enumerate((1, -1)):
        sweep = (np.where(np.arange(3) == feature, value, data.rows) for value in np.arange(-4, 4, 0.05))
        risks = (sign * model.answer(rows).probabilities[:, 0] for rows in sweep)
        assert all((after >= before).all() for before, after in pairwise(risks))


def test_a_box_covers_the_rows_that_its_conditions_hold_on():
    table = loans(400, missing=0.1)
    table.insert(0, "town", [f"town {n % 150}" for n in range(400)])
    data = dataset(table)
    binning = Binning(data)
    boxes = teach(data, binning, np.random.default_rng(0)).candidates.boxes
    rows = BinnedRows.of(binning.codes, binning.widths, binning.numeric)
    for box, words in zip(boxes, covers(rows, boxes), strict=True):
        members = np.unpackbits(words.view(np.uint8), bitorder="little")[: len(data)]
        assert (members == all_hold(binning.conditions(box), data.rows)).all()
