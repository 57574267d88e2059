"""The ensemble kind: its Shapley values against their definition, its audit, and its limits."""

import math
import random
import tracemalloc
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from tests.support.ensembles import encoded, fitted, imported, lgbm, numbered, xgb
from tests.support.mutation import loads_and_answers, mutant
from tests.support.policies import rule_file
from tests.support.tables import records_of
from whyso.errors import InvalidInput, InvalidModel, TooLarge
from whyso.inference import DecisionOptions, DecisionRequest
from whyso.inference.predictor import Predictor
from whyso.models.ensemble import shapley
from whyso.models.ensemble.description import effects, importances
from whyso.models.ensemble.forest import LEAF
from whyso.models.ensemble.model import Ensemble
from whyso.models.ensemble.routing import Routing
from whyso.schema import Feature, Schema, Target
from whyso.serving.admission import Limits, Scheduler
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.stored_model import StoredModel

ORIGINALS = {
    "histograms": lambda: HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=5),
    "banded": lambda: lgbm(n_estimators=2, zero_as_missing=True),
    "forest": lambda: encoded(RandomForestClassifier(2, max_depth=5, random_state=0)),
}


@cache
def model_of(case, classes=3):
    return imported(fitted(ORIGINALS[case](), numbered(classes=classes))).fitted


def rows_for(model, count):
    return model.encoder.records(records_of(numbered(count, 1, missing=0.3)), "error").rows


def expected_scores(model, row, known):
    """The game of path-dependent TreeSHAP: a split on an unknown column follows its training shares."""
    right = Routing(model.router, model.one_hot.values(row[None])).everywhere[0]
    splits, leaves = np.cumsum(model.tests != LEAF) - 1, np.cumsum(model.tests == LEAF) - 1
    trees, classes = len(model.tree_classes), np.eye(len(model.bias))

    def below(node):
        if (test := model.tests[node]) == LEAF:
            return model.values[leaves[node]]
        left = 1 - right[test] if model.test_columns[test] in known else model.left_shares[splits[node]]
        first = trees + 2 * splits[node]
        return left * below(first) + (1 - left) * below(first + 1)

    if model.link == "identity":
        return sum(map(below, range(trees))) / trees
    return model.bias + sum(below(tree) * classes[label] for tree, label in enumerate(model.tree_classes))


@pytest.mark.parametrize("cells", [2**23, 300, 0], ids=["tables", "both", "sweep"])
@pytest.mark.parametrize("case", ["histograms", "banded"])
def test_contributions_are_the_shapley_values(case, cells, monkeypatch):
    monkeypatch.setattr(shapley, "MAX_TABLE_CELLS", 10 * cells)
    model = replace(model_of(case))
    rows, count = rows_for(model, 3), len(model.features)
    answers = model.answer(rows)
    assert (model.table_bytes > 0) == (cells > 0)
    for place, row in enumerate(rows):
        sets = [own for size in range(count + 1) for own in combinations(range(count), size)]
        game = {frozenset(known): expected_scores(model, row, known) for known in sets}
        for column, term in enumerate(answers.explanation(place)["terms"]):
            gains = (
                (game[known | {column}] - value) / (count * math.comb(count - 1, len(known)))
                for known, value in game.items()
                if column not in known
            )
            assert list(term["scores"].values()) == pytest.approx(sum(gains), abs=1e-12)


@pytest.mark.parametrize("case", ORIGINALS)
def test_rows_in_several_blocks_get_the_answers_that_they_get_alone(case):
    model, records = replace(model_of(case)), records_of(numbered(20, 1))
    model.__dict__["block_rows"] = 8
    predictor = Predictor(model, Card(case))
    for together, record in zip(predictor.explain(records), records, strict=True):
        (alone,) = predictor.explain([record])
        assert (together["probabilities"], together["reason"]) == (alone["probabilities"], alone["reason"])
        for ours, theirs in zip(together["explanation"]["terms"], alone["explanation"]["terms"], strict=True):
            assert ours["scores"] == pytest.approx(theirs["scores"], abs=1e-12)


def test_the_evidence_names_its_method_and_a_forests_link():
    (boosted,), (averaged,) = (
        Predictor(model_of(case), Card(case)).explain(records_of(numbered(1)))
        for case in ("banded", "forest")
    )
    assert boosted["explanation"].items() >= {"kind": "sum", "method": "tree_shap", "exact": True}.items()
    assert "link" not in boosted["explanation"]
    assert averaged["explanation"]["link"] == "identity"
    assert averaged["explanation"]["scores"] == averaged["probabilities"]


def test_an_effect_is_the_expected_score_given_one_value():
    model = model_of("histograms")
    income = next(own for own in effects(model).features if own.feature == "income")
    for label, gains in zip(income.labels, income.figures, strict=True):
        row = np.array([0, np.nan if label == "(missing)" else float(label), 0, 0, 0])
        assert gains == pytest.approx(expected_scores(model, row, {1}) - model.base)


def test_a_single_trees_importances_are_scikit_learns():
    table = numbered(classes=3, missing=0)[["age", "income", "decision"]]
    forest = RandomForestClassifier(1, max_depth=5, random_state=0).fit(table.iloc[:, :-1], table.decision)
    assert importances(imported(forest).fitted) == pytest.approx(forest.feature_importances_)


def ladders(trees, depth, columns):
    """Each split has a leaf on its left, and tests the next column in turn."""
    features = tuple(Feature(f"x{column}", "numeric") for column in range(columns))
    steps = [np.full(trees, 0)]
    steps += [
        np.tile([LEAF, level % columns if level < depth else LEAF], trees) for level in range(1, depth + 1)
    ]
    return Ensemble(
        Schema(features, Target("y", ("a", "b"), (0.0, 0.0))),
        tuple(range(columns)),
        link="softmax",
        precedence=(0, 1),
        bias=np.zeros(2),
        tree_classes=np.ones(trees, dtype=np.int64),
        tests=np.concatenate(steps),
        left_shares=np.full(trees * depth, 0.3),
        values=np.random.default_rng(0).normal(size=(trees * (depth + 1), 1)),
        column_features=np.arange(columns),
        test_columns=np.arange(columns),
        thresholds=np.zeros(columns),
        null_right=np.zeros(columns, dtype=bool),
        bands=np.zeros((0, 2)),
        routes=np.zeros(0, dtype=bool),
    )


def test_deep_trees_are_explained_exactly_in_memory_that_does_not_grow_with_the_batch():
    model = ladders(40, 80, 60)
    rows = (np.random.default_rng(0).random((20, 60)) < 0.97) * 2.0 - 1
    answers = model.answer(rows)
    tracemalloc.start()
    explanations = [answers.explanation(row) for row in range(len(rows))]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16e6
    for own in explanations:
        total = own["base"]["b"] + sum(term["scores"]["b"] for term in own["terms"])
        assert total == pytest.approx(own["scores"]["b"], abs=1e-9)


def test_the_work_limit_refuses_many_records_for_deep_trees():
    model = ladders(200, 80, 60)
    stored = StoredModel("deep", 1, "", model, Card("deep"))
    scheduler = Scheduler(Limits(records=10_000, error_details=1, seconds=10), None, ())
    records = [dict.fromkeys(model.schema.positions, 1)] * 2000
    with pytest.raises(TooLarge, match="send at most"):
        scheduler.run(scheduler.admit(DecisionRequest(stored, records, DecisionOptions())), list)


@pytest.mark.parametrize(
    ("shape", "problem"),
    [((1, 501, 2), "too deep"), ((1000, 500, 2), "too deep"), ((1000, 300, 300), "too large")],
)
def test_trees_that_would_hold_up_a_worker_are_refused(shape, problem):
    with pytest.raises(InvalidModel, match=problem):
        ladders(*shape)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"tests": np.array([LEAF, 0, LEAF, 1, LEAF])}, "do not form trees"),
        ({"tree_classes": np.array([1, 1])}, "do not form trees"),
        ({"tests": np.array([0, LEAF, 2, LEAF, LEAF])}, "'tests' holds a value out of range"),
        ({"left_shares": np.array([0.0, 0.5])}, "'left_shares'"),
        ({"column_features": np.array([0, 2])}, "a column has no feature"),
        ({"routes": np.ones(1, dtype=bool)}, "'routes' has the wrong shape"),
        ({"precedence": (0, 0)}, "precedence"),
        ({"link": "identity", "values": np.full((3, 2), 0.4)}, "do not add up"),
    ],
)
def test_unsound_fields_are_refused(change, problem):
    with pytest.raises(InvalidModel, match=problem):
        replace(ladders(1, 2, 2), **change)


@pytest.mark.parametrize("case", ["banded", "forest"])
def test_a_forged_file_is_refused_or_works(case, monkeypatch):
    rng, content, outcomes = random.Random(0), to_bytes(model_of(case), Card(case)), set()
    for _ in range(60):
        with np.errstate(all="ignore"):
            forged = mutant(content, rng)
        outcomes.add(loads_and_answers(forged, monkeypatch))
    assert outcomes == {True, False}


def test_a_policy_counts_its_ensembles_tables_and_searches_without_their_contributions(monkeypatch):
    model = model_of("histograms")
    rules = rule_file("LET risk = probability(inner@1, 1) ELSE a", inner=Predictor(model, Card("inner")))
    policy = rules.compile()
    batch = policy.encoder.records(records_of(numbered(50)), "error")
    assert policy.table_bytes == model.table_bytes > 0
    assert policy.bare_work(batch) < policy.work(batch)
    monkeypatch.setattr("whyso.models.policy.model._MAX_TABLE_BYTES", model.table_bytes - 1)
    with pytest.raises(InvalidInput, match="too much memory"):
        rules.compile()


def test_without_data_a_counterfactual_still_moves_numbers_to_round_values():
    table = numbered(missing=0)[["income", "decision"]]
    model = imported(xgb().fit(table[["income"]], table.decision))
    (result,) = model.explain([{"income": 70}], counterfactual=True)
    changed = result["counterfactual"]["changes"]
    assert model.predict([changed])[0]["prediction"] != result["prediction"]
    assert changed["income"] == round(changed["income"], 2)
