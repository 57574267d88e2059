import gc
import weakref
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests.explain import small
from tests.support.cards import COLUMNS, RISKY, SAFE, characteristic, loan_card, two_class_loans
from tests.support.tables import loans, records_of
from whyso import Classifier, WhysoError, load
from whyso.explain import sufficient_reasons
from whyso.inference.predictor import Predictor
from whyso.models.rules.model import RuleList
from whyso.rulelang.compiler import compile_rules
from whyso.schema.spec import Spec
from whyso.store.card import Card

HOME = {"columns": {"home": COLUMNS["home"]}}


def codes_of(model, record):
    (result,) = Predictor(model, Card("test")).predict([record], unseen="missing")
    return [(own["code"], own["text"]) for own in result["reason_codes"]]


def fitted(algorithm, table, weights=None, **options):
    classifier = Classifier(algorithm, options, positive="refuse", spec=HOME)
    return classifier.fit(table.iloc[:, :-1], table.decision, weights)


def test_a_card_gives_the_four_furthest_below_average_and_ties_go_to_the_earlier_column():
    assert codes_of(loan_card(), RISKY) == [
        ("R07", "Income is too low"),
        ("age", "Age: up to 29"),
        ("R02", "Does not own a home"),
        ("purpose", 'purpose: 3, "debt, old"'),
    ]


def test_a_feature_at_or_above_its_average_has_no_code():
    assert codes_of(loan_card(), SAFE | {"age": None, "purpose": None, "income": 25}) == []


def test_a_threshold_for_the_other_class_does_not_turn_a_cards_codes_round():
    card = loan_card()
    turned = replace(
        card, schema=replace(card.schema, target=card.schema.target.with_positive("accept", 0.9))
    )
    assert codes_of(turned, RISKY) == codes_of(card, RISKY)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"income": None}, ("R07", "Income is missing")),
        ({"income": -1}, ("R07", "Income is missing")),
        ({"home": "N/A"}, ("R02", "Home is missing")),
        ({"home": "boat"}, ("R02", "Home has an unknown value")),
    ],
)
def test_a_null_or_unknown_value_has_its_own_text(changes, expected):
    assert codes_of(loan_card(), SAFE | changes) == [expected]


def test_the_best_income_is_not_too_low_even_where_nulls_lift_the_average_above_it():
    age, _, *others = loan_card().characteristics
    income = characteristic([0, 5], 90, cuts=(30.0,), missing_rows=10)
    card = replace(loan_card(), characteristics=(age, income, *others))
    assert codes_of(card, SAFE) == [("R07", "Income: over 30")]
    assert codes_of(card, SAFE | {"income": 30}) == [("R07", "Income is too low")]


@pytest.mark.parametrize(
    ("algorithm", "options", "table"),
    [
        ("scorecard", {}, two_class_loans()),
        ("naive-bayes", {}, loans()),
        ("naive-bayes", {"numeric": "gaussian"}, two_class_loans()),
        ("logistic", {}, two_class_loans()),
        ("mlp", {}, loans(100)),
    ],
)
def test_the_codes_of_a_sum_follow_from_its_training_explanations(algorithm, options, table, tmp_path):
    weights = 1 + np.arange(len(table)) % 3
    fitted(algorithm, table, weights, **options).model_.save(tmp_path / "model.whyso")
    results = load(tmp_path / "model.whyso").explain(records_of(table))

    def risk(scores):
        return scores["refuse"] - np.mean([score for label, score in scores.items() if label != "refuse"])

    risks = pd.DataFrame(
        {t["feature"]: risk(t["scores"]) for t in r["explanation"]["terms"]} for r in results
    )
    added = risks - np.average(risks, axis=0, weights=weights)
    expected = [list(row[row > 1e-9].nlargest(4).index) for _, row in added.iterrows()]
    assert [[own["feature"] for own in result["reason_codes"]] for result in results] == expected
    assert any(expected)


def test_a_value_that_rules_out_the_safe_class_comes_first():
    table = two_class_loans()
    table.loc[table.purpose == "study", "decision"] = "refuse"
    model = fitted("naive-bayes", table, smoothing=0).model_.fitted
    assert codes_of(model, RISKY | {"purpose": "study"})[0] == ("purpose", "purpose: study")


def rules(text, risks=None):
    spec = Spec.of({"columns": {name: own for name, own in COLUMNS.items() if name in text}})
    model = compile_rules(text, spec=spec, positive="refuse")
    if risks is None:
        return model
    pairs = zip(model.rules, risks, strict=True)
    schema = replace(model.schema, target=replace(model.schema.target, counts=(90.0, 10.0)))
    return RuleList(schema, tuple(replace(rule, probabilities=(1 - risk, risk)) for rule, risk in pairs))


GRADED = """
IF age < 20 THEN refuse
IF income > 60 THEN accept
IF home = rent AND income <= 20 THEN accept
IF home = rent THEN accept
ELSE accept
"""


@pytest.mark.parametrize(
    ("age", "income", "home", "expected"),
    [
        (19, 10, "rent", [("age", "Age < 20")]),
        (40, 10, "rent", [("R07", "Income is too low"), ("R02", "Does not own a home")]),
        (40, 50, "rent", [("R02", "Does not own a home"), ("R07", "Income is too low")]),
        (40, 70, "rent", []),
        (40, 10, "own", []),
    ],
)
def test_rules_with_one_label_have_codes_for_a_risk_above_average(age, income, home, expected):
    model = rules(GRADED, [0.8, 0.01, 0.4, 0.2, 0.05])
    assert set(codes_of(model, {"age": age, "income": income, "home": home})) == set(expected)


def test_a_list_that_never_answers_the_positive_class_still_has_codes():
    model = rules(
        "IF home = boat AND home = tent THEN refuse IF income <= 20 THEN accept ELSE accept", [1, 0.3, 0]
    )
    assert codes_of(model, {"home": "own", "income": 5}) == [("R07", "Income is too low")]


def test_the_condition_that_adds_most_risk_comes_first():
    schema = fitted("ripper", two_class_loans()).model_.fitted.schema
    model = compile_rules("IF age > 22 AND guarantor = yes AND home != own THEN refuse ELSE accept", schema)
    assert [code for code, _ in codes_of(model, RISKY | {"age": 40, "guarantor": "yes"})] == [
        "guarantor",
        "R02",
        "age",
    ]


def test_a_needed_condition_that_lowers_risk_has_no_code():
    schema = fitted("ripper", two_class_loans()).model_.fitted.schema
    text = "IF home = own AND age > 75 THEN refuse IF home != own AND age <= 75 THEN refuse ELSE accept"
    assert codes_of(compile_rules(text, schema), SAFE | {"age": 78}) == [("age", "age > 75")]


def test_a_null_that_stops_a_safe_rule_is_called_missing():
    model = rules("IF income > 30 THEN accept ELSE refuse")
    assert codes_of(model, {"income": -1}) == [("R07", "Income is missing")]


def test_a_reason_is_not_given_for_a_number_that_is_only_present():
    model = rules("IF income is not missing THEN refuse ELSE accept")
    assert codes_of(model, {"income": 1e6}) == [("R07", "Income is not missing")]


def test_past_the_budget_the_codes_come_from_the_tests_made(monkeypatch):
    monkeypatch.setattr(sufficient_reasons, "STEPS", 0)
    assert codes_of(rules(GRADED), {"age": 19, "income": 10, "home": "rent"}) == [("age", "Age < 20")]


@pytest.mark.parametrize("build", [small.tree, small.ordered_rules])
def test_a_positive_answers_codes_are_of_its_minimal_reason_in_any_batch(build):
    counts = set()
    for seed in range(40):
        built, _, records = small.cases(build, seed)
        schema = Spec.of({"columns": {"home": {"code": "H"}}}).applied_to(built.schema, "b")
        together, alone = (Predictor(replace(built, schema=schema), Card("test")) for _ in range(2))
        for record, result in zip(records, together.explain(records, minimal=True), strict=True):
            assert result["reason_codes"] == alone.predict([record])[0]["reason_codes"], seed
            if result["prediction"] == "b" and result["minimal_reason"]:
                coded = {own["feature"] for own in result["reason_codes"]}
                assert coded <= {condition["feature"] for condition in result["minimal_reason"]}, seed
                counts.add(len(coded))
    assert {1, 2, 3} <= counts


@pytest.mark.parametrize("algorithm", ["c45", "ripper", "naive-bayes"])
def test_a_model_with_codes_is_freed(algorithm):
    model = fitted(algorithm, loans()).model_
    assert any(result["reason_codes"] for result in model.predict(records_of(loans(50))))
    assert model.predict([]) == []
    watched = weakref.ref(model.fitted)
    del model
    gc.collect()
    assert watched() is None


@pytest.mark.parametrize(
    ("algorithm", "options", "cause"),
    [("knn", {}, "a neighbors model gives no reason codes"), ("cn2", {"ordered": False}, "rules that vote")],
)
def test_a_learner_that_cannot_give_codes_refuses_the_spec(algorithm, options, cause):
    with pytest.raises(WhysoError, match=f"code for 'home', but {cause}"):
        fitted(algorithm, loans(60), **options)


def test_compile_and_import_refuse_codes_that_they_cannot_give(whyso, tmp_path):
    (tmp_path / "spec.toml").write_text('[columns.x0]\ncode = "R1"\nmonotone = "increasing"')
    (tmp_path / "votes.rules").write_text("VOTE IF x0 > 1 THEN b ELSE a")
    joblib.dump(LogisticRegression().fit([[0], [1]], ["a", "b"]), "line.joblib")
    flags = "--spec", "spec.toml", "--positive", "b"
    assert "give no reason codes" in whyso("compile", "votes.rules", *flags, fails=True).stderr
    assert "training averages" in whyso("import", "line.joblib", "--trust", *flags, fails=True).stderr
