"""Counterfactuals and sufficient reasons of policies."""

from functools import cache
from itertools import product

import pytest

from tests.support import applications, checker
from tests.support.policies import policy
from tests.support.tables import fit_predictor, loans, records_of

RULES = """
LET lti = amount / income
LET risk = probability(m@1, refuse)
IF age < 21 THEN decline
IF billing != COLUMN shipping THEN refer
IF risk >= 0.3 THEN decline
IF lti > 4 THEN refer
ELSE approve
"""
SAFE = {"age": 50, "income": 90, "home": "own", "purpose": "car", "guarantor": "yes"}
SAFE |= {"amount": 100, "billing": "CA", "shipping": "CA"}


@cache
def lending(algorithm="logistic"):
    return policy(RULES, m=fit_predictor(algorithm, loans()))


def way_to_approval(record, rules=None, **asked):
    (result,) = (rules or lending()).explain([record], counterfactual={"to": "approve", **asked})
    return result["counterfactual"]


@pytest.mark.parametrize("algorithm", ["logistic", "cart"])
def test_every_record_is_shown_a_way_through_all_the_rules_by_raw_columns(algorithm):
    rules = lending(algorithm)
    for place, own in enumerate(records_of(loans(16, seed=1, missing=0))):
        record = own | {"amount": 40 * place, "billing": "CA", "shipping": ["NY", "CA"][place % 2]}
        record["age"] = 19 if place % 3 == 0 else record["age"]
        changes = way_to_approval(record, rules)["changes"]
        assert changes.keys() <= record.keys()
        assert rules.predict([record | changes])[0]["prediction"] == "approve"
        for needless in changes:
            assert (
                rules.predict([record | changes | {needless: record[needless]}])[0]["prediction"] != "approve"
            )


def test_what_the_rules_alone_settle_is_optimal():
    assert way_to_approval(SAFE | {"age": 19}) == {
        "changes": {"age": 21},
        "prediction": "approve",
        "optimal": True,
    }
    assert way_to_approval(SAFE | {"age": 19}, fixed=["age"]) == {
        "changes": None,
        "prediction": None,
        "optimal": True,
    }


def test_a_change_through_a_let_or_a_comparison_says_that_it_may_not_be_the_least():
    found = way_to_approval(SAFE | {"amount": 500}, fixed=["income"])
    assert (found["changes"], found["optimal"]) == ({"amount": 360}, False)
    found = way_to_approval(SAFE | {"shipping": "Yukon"}, fixed=["billing"])
    assert (found["changes"], found["optimal"]) == ({"shipping": "CA"}, False)


def test_equal_numbers_are_found():
    rules = policy("IF paid != COLUMN due THEN refer IF due > 9999 THEN refer ELSE approve")
    assert way_to_approval({"paid": 17.25, "due": 903.1}, rules, fixed=["due"])["changes"] == {"paid": 903.1}


def test_a_change_keeps_within_the_bounds_of_the_models_derived_features():
    model = applications.fitted("logistic", {"loan_to_income": {"min": 0.3}}).model_
    rules = policy("LET risk = probability(m@1, bad) IF amount > 10 THEN refer ELSE approve", m=model)
    record = {
        "amount": 90,
        "income": 90,
        "home": "own",
        "opened_on": "2023-01-01",
        "applied_on": "2024-01-05",
    }
    assert way_to_approval(record, rules, fixed=["income"])["changes"] is None
    assert way_to_approval(record | {"income": 10}, rules, fixed=["income"])["changes"] == {"amount": 10}


def test_a_sufficient_reason_holds_and_forces_the_answer():
    rules = policy("""
        IF a != COLUMN b THEN x  IF c > COLUMN d AND a = p THEN y
        IF c is missing THEN z  IF d < 1 THEN y  ELSE x
    """)
    cells = product(["p", "q", None], ["p", "q"], [0, 2, None], [0, 1, 3])
    records = [dict(zip("abcd", own, strict=True)) for own in cells]
    results = rules.explain(records, minimal=True)

    def holds(test, record):
        return checker.holds(test | {"value": record[test["column"]]} if "column" in test else test, record)

    for result, record in zip(results, records, strict=True):
        reason = result["minimal_reason"]
        assert all(checker.holds(test, record) for test in reason)
        for other, answer in zip(records, results, strict=True):
            if (other["a"] is not None or record["a"] is None) and all(holds(test, other) for test in reason):
                assert answer["prediction"] == result["prediction"]
