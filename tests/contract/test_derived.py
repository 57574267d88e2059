"""Derived features and dates, under every learner."""

import functools
import pickle

import pandas as pd
import pytest

from tests.support import applications, checker
from tests.support.expressions import value_of
from tests.support.tables import records_of
from whyso import Classifier
from whyso.errors import InvalidInput, InvalidRecords
from whyso.inference.predictor import Predictor
from whyso.rulelang.compiler import compile_rules
from whyso.schema.spec import Spec
from whyso.store.card import Card
from whyso.training.learners import LEARNERS

ALGORITHMS = [name for name, own in LEARNERS.items() if not own.regression and name != "id3"]
EXACT = ["cart", "ripper", "scorecard", "logistic"]
NEW = applications.applications(60, seed=1)
RECORDS = records_of(NEW)
RECORD = {"amount": 500, "income": 100, "home": "own", "opened_on": "2022-01-01", "applied_on": "2024-01-01"}

fitted = functools.cache(applications.fitted)


def with_derived(record):
    return record | {name: value_of(text, record) for name, text in applications.DERIVED.items()}


def compiled(rules, **columns):
    spec = Spec.of({"derived": {"ratio": "amount / income"}, "columns": columns})
    return Predictor(compile_rules(rules, spec=spec), Card("compiled"))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_answers_follow_from_raw_columns_and_survive_saving(algorithm):
    classifier = fitted(algorithm)
    results = classifier.model_.explain(RECORDS)
    for result, record in zip(results, RECORDS, strict=True):
        assert [own["name"] for own in result["explanation"]["derived"]] == list(applications.DERIVED)
        checker.check(result, record)
    assert pickle.loads(pickle.dumps(classifier.model_)).explain(RECORDS) == results
    typed = NEW.assign(
        opened_on=pd.to_datetime(NEW.opened_on), applied_on=pd.to_datetime(NEW.applied_on, utc=True)
    )
    assert classifier.predict(typed).tolist() == [result["prediction"] for result in results]


@pytest.mark.parametrize("algorithm", EXACT)
def test_a_model_is_the_one_learned_from_the_same_columns_computed_beforehand(algorithm):
    def computed(table):
        return pd.DataFrame(map(with_derived, records_of(table))).drop(columns=["opened_on", "applied_on"])

    table = applications.applications()
    plain = Classifier(algorithm, positive="bad").fit(computed(table), table.outcome)
    assert fitted(algorithm).predict_proba(NEW) == pytest.approx(plain.predict_proba(computed(NEW)))


@pytest.mark.parametrize("algorithm", ["cart", "logistic", "rote"])
def test_an_ignored_column_is_read_only_by_expressions(algorithm):
    model = applications.fitted(algorithm, {"amount": {"ignore": True}, "income": {"ignore": True}}).model_
    used = {model.fitted.schema.features[position].name for position in model.fitted.used}
    assert "loan_to_income" in used
    assert used <= {"home", *applications.DERIVED}
    assert model.predict([RECORD]) == model.predict([RECORD | {"amount": 250, "income": 50}])


@pytest.mark.parametrize("algorithm", [*EXACT, "knn"])
def test_counterfactuals_change_raw_columns_and_hold_through_the_derivation(algorithm):
    model, found = fitted(algorithm).model_, 0
    for result, record in zip(model.explain(RECORDS[:15], counterfactual=True), RECORDS, strict=False):
        change = result["counterfactual"]
        assert not change["optimal"]
        if change["changes"] is not None:
            found += 1
            assert change["changes"].keys() <= record.keys()
            (answer,) = model.predict([record | change["changes"]])
            assert result["prediction"] != answer["prediction"] == change["prediction"]
    assert found >= 14


def test_a_counterfactual_moves_a_date_by_whole_days():
    young = RECORD | {"amount": 100, "home": "rent", "opened_on": "2023-12-01"}
    asked = {"fixed": ["amount", "income", "home", "applied_on"]}
    model = fitted("ripper").model_
    (result,) = model.explain([young], counterfactual=asked)
    moved = result["counterfactual"]["changes"]["opened_on"]
    later = str((pd.Timestamp(moved) + pd.Timedelta(days=1)).date())
    answers = model.predict([young | {"opened_on": day} for day in (moved, later)])
    assert [answer["prediction"] for answer in answers] == ["good", "bad"]


@pytest.mark.parametrize(
    ("columns", "fixed", "changes", "optimal"),
    [
        ({}, ["home", "income"], {"amount": 400}, False),
        ({}, ["home", "amount"], {"income": 125}, False),
        ({}, ["amount", "income"], {"home": "own"}, True),
        ({"ratio": {"change": "up"}}, ["home"], None, False),
        ({"ratio": {"min": 4.5}}, ["home"], None, False),
        ({"income": {"max": 110}}, ["home", "amount"], None, False),
    ],
)
def test_a_counterfactual_keeps_to_the_spec_and_never_escapes_by_a_null(columns, fixed, changes, optimal):
    model = compiled("IF ratio > 4 AND home != own THEN no\nELSE yes", **columns)
    (result,) = model.explain(
        [{"amount": 500, "income": 100, "home": "rent"}], counterfactual={"fixed": fixed}
    )
    assert (result["counterfactual"]["changes"], result["counterfactual"]["optimal"]) == (changes, optimal)


@pytest.mark.parametrize("algorithm", EXACT)
def test_a_sufficient_reason_forces_the_answer_of_every_complete_record(algorithm):
    model = fitted(algorithm).model_
    others = [
        record for record in records_of(applications.applications(300, 2)) if None not in record.values()
    ]
    labelled = list(zip(map(with_derived, others), model.predict(others), strict=True))
    for result, record in zip(model.explain(RECORDS, minimal=True), RECORDS, strict=True):
        reason = result["minimal_reason"]
        assert all(checker.holds(condition, with_derived(record)) for condition in reason)
        answers = {
            own["prediction"] for other, own in labelled if all(checker.holds(c, other) for c in reason)
        }
        assert answers <= {result["prediction"]}


def test_a_sufficient_reason_allows_for_a_division_by_zero():
    model = compiled("IF ratio > 4 THEN no\nIF ratio <= 4 AND age < 18 THEN no\nELSE yes")
    (result,) = model.explain([{"amount": 1, "income": 1, "age": 17}], minimal=True)
    assert {condition["feature"] for condition in result["minimal_reason"]} == {"ratio", "age"}


@pytest.mark.parametrize("algorithm", ["cart", "scorecard", "logistic"])
def test_a_derived_feature_has_its_own_reason_code(algorithm):
    own = {
        "label": "Loan to income",
        "monotone": "increasing",
        "code": "R1",
        "reason": "The loan is too large",
    }
    model = applications.fitted(algorithm, {"loan_to_income": own}).model_
    large, small = model.predict(
        [RECORD | {"amount": 290, "income": 50}, RECORD | {"amount": 50, "income": 50}]
    )
    assert large["reason_codes"][0] == {"code": "R1", "feature": "loan_to_income", "text": own["reason"]}
    assert "R1" not in [code["code"] for code in small["reason_codes"]]


@pytest.mark.parametrize("copies", [1, 30])
@pytest.mark.parametrize(
    ("columns", "change", "cause"),
    [
        ({}, {"loan_to_income": 5}, "is computed by the model"),
        ({}, {"opened_on": "03/04/2024"}, "'opened_on' takes a date such as"),
        ({}, {"opened_on": 20240304}, "'opened_on' takes a date such as"),
        ({}, {"income": 1e-200}, "derived as amount / income, takes a finite number"),
        ({"account_days": {"min": 0}}, {"opened_on": "2024-01-02"}, "from 0 up, not -1"),
        ({"loan_to_income": {"required": True}}, {"income": 0}, "is required"),
    ],
)
def test_a_record_is_refused_by_name(columns, change, cause, copies):
    with pytest.raises(InvalidRecords, match=cause):
        applications.fitted("logistic", columns).model_.predict([RECORD | change] * copies)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"derived": {"x": "amount / incom"}}, "did you mean 'income'"),
        ({"derived": {"x": "amount /"}}, "'x' has a faulty expression"),
        ({"derived": {"x": 3}}, "as text"),
        ({"derived": "amount"}, "must be a table"),
        ({"derived": {"income": "amount"}}, "name of a column"),
        ({"derived": {"x": "x + 1"}}, "reads itself"),
        ({"derived": {"x": "y", "y": "1"}}, "derived before it"),
        ({"derived": {"x": "home * 2"}}, "'home' is numeric, but it holds"),
        ({"derived": {"x": "year(home)"}}, "'home' takes dates"),
        ({"derived": {"x": "year(amount)", "y": "amount"}}, "elsewhere taken as dates"),
        ({"derived": {"x": "amount"}, "columns": {"amount": {"kind": "nominal"}}}, "needs numbers"),
        ({"derived": {"x": "amount"}, "columns": {"x": {"missing": [0]}}}, "no sentinels"),
        ({"derived": {"x": "amount"}, "columns": {"x": {"max": 1}}}, "takes numbers up to 1"),
        ({"derived": {f"x{number}": "1" for number in range(257)}}, "at most 256"),
    ],
)
def test_a_spec_is_refused_by_name(spec, cause):
    with pytest.raises(InvalidInput, match=cause):
        Classifier("cart", spec=spec).fit(NEW[["amount", "income", "home"]], NEW.outcome)
