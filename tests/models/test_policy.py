"""A policy around its models: what they are given, what is read of them, and what a file may hold."""

from dataclasses import replace
from functools import cache

import pytest

from tests.support import applications, checker
from tests.support.policies import policy, rule_file
from tests.support.tables import dataset, fit_predictor, loans, records_of
from whyso import Classifier
from whyso.errors import InvalidInput, InvalidModel, InvalidRecords
from whyso.inference.predictor import Predictor
from whyso.models.policy.held import Reading
from whyso.models.policy.model import MAX_MODELS, MAX_NESTING
from whyso.models.policy.rule import Comparison
from whyso.models.scorecard.model import Scorecard
from whyso.store.card import Card
from whyso.training.rules.written import measured_on

TABLE = loans(400).replace({"decision": {"review": "accept"}})
RECORD = {"age": 40, "income": 20, "home": "rent", "purpose": "car", "guarantor": "no"}
LENDING = """
LET risk = probability(card@1, refuse)
LET points = score(card)
minor: IF age < 21 THEN decline CODE K01 "Applicant is under age"
IF income is missing THEN refer CODE K02
IF home = boat THEN refer
IF risk >= 0.5 THEN decline CODE FROM points
ELSE approve
"""
BOTH = "LET a = probability(one@1, refuse) LET b = probability(two@1, refuse) IF a > COLUMN b THEN x ELSE y"


def trained(algorithm, table=TABLE, **columns):
    classifier = Classifier(algorithm, positive="refuse", spec={"columns": columns})
    return classifier.fit(table.iloc[:, :-1], table.decision).model_


@cache
def card():
    return trained("scorecard")


@cache
def lending():
    return policy(LENDING, card=card())


def held_results(result):
    return [own["result"] for own in result["explanation"]["derived"] if "model" in own]


@pytest.mark.parametrize("unseen", ["missing", "other"])
def test_the_explanation_holds_the_very_result_that_the_model_gives_alone(unseen):
    records = [
        *records_of(loans(60, seed=1, missing=0.1)),
        RECORD | {"income": 1e6},
        RECORD | {"home": "tent"},
    ]
    for result, alone in zip(
        lending().explain(records, unseen=unseen), card().explain(records, unseen=unseen), strict=True
    ):
        risk, points = result["explanation"]["derived"]
        assert risk["result"] == points["result"] == alone
        assert (risk["value"], points["value"]) == (alone["probabilities"]["refuse"], alone["score"])
        assert (points["model"], points["version"], points["expression"]) == ("card", 1, "score(card@1)")


def test_a_model_is_computed_once_a_batch_however_often_it_is_read(monkeypatch):
    rules, batches, evaluate = lending(), [], Scorecard.evaluate
    monkeypatch.setattr(
        Scorecard, "evaluate", lambda self, batch: batches.append(len(batch)) or evaluate(self, batch)
    )
    rules.explain(records_of(TABLE), minimal=True)
    assert batches == [len(TABLE)]


def test_reason_codes_are_the_deciding_rules():
    records = [
        RECORD | own
        for own in ({"age": 19}, {"income": None}, {"home": "boat"}, {"purpose": "3"}, {"income": 90})
    ]
    own, plain, none, borrowed, approved = (result["reason_codes"] for result in lending().predict(records))
    assert own == [{"code": "K01", "feature": "age", "text": "Applicant is under age"}]
    assert plain == [{"code": "K02", "feature": "income", "text": "income is missing"}]
    assert none == approved == []
    assert borrowed == card().predict(records[3:4])[0]["reason_codes"] != []
    (result,) = policy("IF a > 1 THEN x ELSE y CODE Z").predict([{"a": 0}])
    assert result["reason_codes"] == [{"code": "Z", "feature": None, "text": "No rule holds"}]


def test_a_category_that_only_a_rule_names_reaches_the_model_as_other():
    (result,) = lending().explain([RECORD | {"home": "boat"}])
    assert held_results(result)[0] == card().explain([RECORD | {"home": "boat"}], unseen="other")[0]
    assert [own["message"][:18] for own in result["warnings"]] == ["In card@1: 'boat' "]
    with pytest.raises(InvalidRecords, match="no category 'tent'"):
        lending().predict([RECORD | {"home": "tent"}])


def test_each_of_two_models_gets_its_own_codes_and_ranges():
    changed = TABLE.assign(home=TABLE.home.replace({"own": "a flat"}), income=TABLE.income / 10)
    one, two = trained("logistic"), trained("naive-bayes", changed[changed.columns[[2, 1, 0, 5]]])
    records = [RECORD | {"home": home, "income": 90} for home in ("own", "a flat", "rent", None, "tent")]
    for result, record in zip(
        policy(BOTH, one=one, two=two).explain(records, unseen="other"), records, strict=True
    ):
        few = {name: record[name] for name in ("home", "income", "age")}
        alone = one.explain([record], unseen="other") + two.explain([few], unseen="other")
        for held, own in zip(held_results(result), alone, strict=True):
            assert sorted(held.pop("warnings", []), key=str) == sorted(own.pop("warnings", []), key=str)
            assert held == own


def test_it_inherits_bounds_sentinels_and_the_columns_that_are_passed_over():
    one = trained("logistic", TABLE.assign(id=1)[["id", *TABLE]], age={"min": 0}, id={"ignore": True})
    rules = policy(BOTH, one=one, two=trained("logistic", age={"max": 120}))
    assert rules.predict([RECORD | {"id": 7, "decision": "accept"}])
    for age in -1, 121:
        with pytest.raises(InvalidRecords, match="from 0 to 120"):
            rules.predict([RECORD | {"age": age}])
    rules = policy(LENDING, card=trained("scorecard", income={"missing": [-9]}))
    assert rules.predict([RECORD | {"income": -9}])[0]["prediction"] == "refer"


@pytest.mark.parametrize(
    ("one", "two", "spec", "complaint"),
    [
        ({}, {"age": {"kind": "nominal"}}, {}, "holds numbers in one@1, but categories in two@1"),
        ({"age": {"missing": [-9]}}, {}, {}, "takes -9 as missing in one@1, but only null in two@1"),
        ({"home": {"unseen": "other"}}, {"home": {"unseen": "error"}}, {}, "unseen"),
        (
            {"age": {"min": 0}},
            {},
            {"age": {"min": -5}},
            "from 0 up in its model, but from -5 up in the policy",
        ),
        ({"age": {"max": 90}}, {}, {"age": {"min": 95}}, "up to 90"),
        ({}, {}, {"age": {"kind": "nominal"}}, "'age' is nominal"),
    ],
)
def test_a_conflict_is_refused(one, two, spec, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        policy(BOTH, {"columns": spec}, one=trained("logistic", **one), two=trained("logistic", **two))


def test_a_models_derived_features_keep_their_bounds_and_can_be_tested():
    model = applications.fitted("logistic", {"loan_to_income": {"max": 100}}).model_
    rules = policy("LET risk = probability(m@1, bad) IF account_days < 9 THEN new CODE K ELSE old", m=model)
    record = {"amount": 50, "income": 1, "home": "own", "opened_on": "2024-01-01", "applied_on": "2024-01-05"}
    (result,) = rules.explain([record])
    checker.check(result, record)
    assert result["prediction"] == "new"
    assert held_results(result) == model.explain([record])
    assert "loan_to_income" in [own["feature"] for own in result["warnings"]]
    with pytest.raises(InvalidRecords, match="Record 1: 'loan_to_income'"):
        rules.predict([record, record | {"amount": 101}])


def test_a_null_that_alone_stops_a_comparison_is_named():
    (result,) = policy("IF a != COLUMN b THEN x IF b = q THEN x ELSE y").predict([{"a": "p", "b": None}])
    assert [own["message"] for own in result["warnings"]] == ["R1, R2 might have fired, but b is missing."]


def around(inner):
    data = dataset(TABLE)
    source = rule_file("LET p = probability(inner@1, refuse) IF p > 0.5 THEN refuse ELSE accept", inner=inner)
    return Predictor(measured_on(source.compile(data.schema), data), Card("compiled"))


def test_policies_nest_up_to_the_limit():
    nested = fit_predictor("cart", TABLE)
    for _ in range(MAX_NESTING):
        nested = around(nested)
    checker.check(nested.explain([RECORD])[0], RECORD)
    with pytest.raises(InvalidInput, match=f"nest at most {MAX_NESTING} deep"):
        around(nested)


def test_a_policy_holds_models_up_to_the_limit():
    lets = [f"LET p{place} = score(m{place}@1)" for place in range(MAX_MODELS + 1)]
    models = {f"m{place}": card() for place in range(len(lets))}
    assert len(policy(" ".join([*lets[1:], "ELSE a"]), **models).fitted.models) == MAX_MODELS
    with pytest.raises(InvalidInput, match=f"at most {MAX_MODELS} models"):
        policy(" ".join([*lets, "ELSE a"]), **models)


def with_rule(model, **fields):
    return {"rules": (replace(model.rules[0], **fields), *model.rules[1:])}


def with_age(model, **fields):
    age, *others = model.schema.features
    return {"schema": replace(model.schema, features=(replace(age, **fields), *others))}


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: {"models": ()},
        lambda model: {"readings": model.readings[:1]},
        lambda model: {"readings": (Reading(model.readings[0].feature, 0, 2), model.readings[1])},
        lambda model: with_rule(model, comparisons=(Comparison(0, "=", 99),)),
        lambda model: with_rule(model, comparisons=(Comparison(0, "=", 2),)),
        lambda model: with_rule(model, comparisons=(Comparison(0, "in", 1),)),
        lambda model: with_rule(model, code=None, code_text=None, code_from=0),
        lambda model: with_rule(model, code="a\nb"),
        lambda model: with_rule(model, label_counts=(1.0,)),
        lambda model: with_age(model, name="years"),
    ],
)
def test_an_unsound_policy_is_refused(damage):
    with pytest.raises(InvalidModel):
        replace(lending().fitted, **damage(lending().fitted))
