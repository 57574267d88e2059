"""Categories that training never saw, under every kind of model."""

import pickle

import numpy as np
import pytest

from tests.contract.cases import CASES, fitted, suited
from tests.support import checker
from tests.support.tables import dataset, loans, records_of
from whyso import Classifier
from whyso.errors import InvalidInput, InvalidRecords
from whyso.inference.predictor import Predictor
from whyso.rulelang.compiler import compile_rules
from whyso.schema.spec import Spec
from whyso.store.card import Card

pytestmark = pytest.mark.usefixtures("toy_kinds")

RECORD = {"age": 25, "income": 20, "home": "boat", "purpose": "car", "guarantor": "no"}


def on_boats(case, count=30):
    return [record | {"home": "boat"} for record in records_of(suited(case, loans(count, seed=3)))]


def rules(text, **home):
    schema = dataset(loans(), spec=Spec.of({"columns": {"home": home}}), positive="refuse").schema
    return Predictor(compile_rules(text, schema), Card("compiled"))


@pytest.mark.parametrize("case", CASES)
def test_other_is_explained_alike_in_a_batch_and_alone(case):
    model, records = fitted(case), on_boats(case)
    for result, record in zip(model.explain(records, unseen="other"), records, strict=True):
        checker.check(result, record)
        assert "missing home" not in result["reason"]
        assert "home missing" not in result["reason"]
        (alone,) = model.predict([record], unseen="other")
        assert (alone["prediction"], alone["reason"]) == (
            pytest.approx(result["prediction"]),
            result["reason"],
        )


@pytest.mark.parametrize("case", ["c45", "ripper", "cn2", "scorecard", "logistic", "naive-bayes"])
def test_searches_are_true_of_a_record_with_an_other_value(case):
    model, records = fitted(case), on_boats(case, 12)
    others = [
        r for r in on_boats(case, 100) + records_of(suited(case, loans(200, 4))) if None not in r.values()
    ]
    labelled = list(zip(others, model.predict(others, unseen="other"), strict=True))
    results = model.explain(records, unseen="other", minimal=True, counterfactual=True)
    for result, record in zip(results, records, strict=True):
        reason, change = result["minimal_reason"], result["counterfactual"]
        assert all(checker.holds(condition, record) for condition in reason)
        if any(condition["feature"] == "home" for condition in reason):
            met = (own for other, own in labelled if all(checker.holds(c, other) for c in reason))
            assert {own["prediction"] for own in met} <= {result["prediction"]}
        assert change["optimal"]
        (changed,) = model.predict([record | change["changes"]], unseen="other")
        assert result["prediction"] != changed["prediction"] == change["prediction"]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("home = own", False),
        ("home in {own, rent}", False),
        ("home is missing", False),
        ("home in {own, rent} AND home is not missing", False),
        ("home != own", True),
        ("home not in {own, rent}", True),
        ("home != own AND home != rent", True),
        ("home is not missing", True),
    ],
)
def test_other_is_present_and_none_of_the_known_values(condition, holds):
    model = rules(f"IF {condition} THEN refuse\nELSE accept", code="H")
    printed = rules(str(model))
    for own in model, printed:
        (result,) = own.predict([RECORD], unseen="other")
        assert result["prediction"] == ("refuse" if holds else "accept")
        assert [warning["code"] for warning in result["warnings"]] == ["unseen_category"]
    codes = model.predict([RECORD], unseen="other")[0]["reason_codes"]
    assert [code["text"] for code in codes] == ["home has an unknown value"] * holds


def test_a_tree_blends_other_as_it_does_a_null():
    model, records = fitted("c45"), on_boats("c45")
    other, null = model.predict(records, unseen="other"), model.predict([r | {"home": None} for r in records])
    assert [own["probabilities"] for own in other] == [own["probabilities"] for own in null]
    assert any("home unknown" in own["reason"] for own in other)


@pytest.mark.parametrize("case", ["logistic", "naive-bayes", "svm-linear", "scorecard"])
def test_a_sum_gives_other_the_average_contribution(case):
    def terms(records):
        results = fitted(case).explain(records, unseen="other")
        every = (term for result in results for term in result["explanation"]["terms"])
        return np.array([list(term["scores"].values()) for term in every if term["feature"] == "home"])

    average = terms(records_of(suited(case, loans()))).mean(axis=0)
    assert terms([RECORD])[0] == pytest.approx(average.round() if case == "scorecard" else average)


def test_under_missing_the_reason_says_that_the_value_was_unknown():
    model = rules("IF home is missing THEN refuse\nELSE accept")
    unknown, null = model.predict([RECORD, RECORD | {"home": None}], unseen="missing")
    assert unknown["prediction"] == null["prediction"] == "refuse"
    assert unknown["reason"] == f"{null['reason']} (home has an unknown value, which counts as missing)"
    for case, words in ("c45", "home unknown"), ("logistic", "an unknown home"):
        reasons = [own["reason"] for own in fitted(case).predict(on_boats(case), unseen="missing")]
        assert any(words in reason for reason in reasons)
        assert not any("home missing" in reason or "missing home" in reason for reason in reasons)


@pytest.mark.parametrize("stored", [None, "error", "missing", "other"])
@pytest.mark.parametrize("asked", [None, "error", "missing", "other"])
def test_the_callers_choice_wins_and_then_the_stored_one(stored, asked):
    model = pickle.loads(pickle.dumps(rules("IF home is missing THEN refuse\nELSE accept", unseen=stored)))
    if (asked or stored or "error") == "error":
        with pytest.raises(InvalidRecords, match="no category 'boat'"):
            model.predict([RECORD], unseen=asked)
    else:
        answer = {"missing": "refuse", "other": "accept"}[asked or stored]
        assert model.predict([RECORD], unseen=asked)[0]["prediction"] == answer


@pytest.mark.parametrize(
    ("stored", "asked", "meaning"),
    [(None, None, "missing"), ("other", None, "none of the known"), ("other", "missing", "missing")],
)
def test_a_classifier_takes_a_new_category_as_missing_unless_told(stored, asked, meaning):
    table = loans()
    classifier = Classifier("logistic", unseen=asked, spec={"columns": {"home": {"unseen": stored}}})
    with pytest.warns(UserWarning, match=f"count as {meaning}.*: 300 in 'home'"):
        classifier.fit(table.iloc[:, :-1], table.decision).predict(table.assign(home="boat"))


def test_unseen_is_only_for_categories():
    with pytest.raises(InvalidInput, match="only for categories"):
        Classifier(spec={"columns": {"age": {"unseen": "other", "kind": "numeric"}}}).fit(
            loans()[["age"]], loans().decision
        )
