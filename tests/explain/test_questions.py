from dataclasses import replace

import pytest

from tests.support.cards import RISKY, loan_card, two_class_loans, with_feature
from tests.support.exportable import model_named
from tests.support.handmade import tax_rules, tax_tree
from tests.support.served import EVADER
from tests.support.tables import fit_predictor, loans, records_of
from whyso.errors import InvalidInput
from whyso.explain import counterfactuals, sufficient_reasons
from whyso.inference.predictor import Predictor
from whyso.rulelang.compiler import compile_rules
from whyso.store.card import Card

ONLY_INCOME = {"fixed": ["refund", "marital_status"]}


def ask(built, record, **question):
    return Predictor(built, Card("test")).explain([record], **question)[0]


def said(reason):
    return [(condition["feature"], condition["op"], condition["value"]) for condition in reason]


def test_the_default_rule_gets_a_real_reason():
    result = ask(tax_rules(), EVADER | {"income": 70}, minimal=True)
    assert result["explanation"]["default"]
    assert said(result["minimal_reason"]) == [("income", "<=", 80)]


def test_a_needless_test_on_the_path_is_dropped():
    result = ask(tax_tree(), EVADER | {"marital_status": "Married"}, minimal=True)
    assert said(result["minimal_reason"]) == [("marital_status", "=", "Married")]


@pytest.mark.parametrize(("income", "changed", "label"), [(95, 80, "No"), (70, 81, "Yes")])
def test_a_step_past_a_threshold_is_one_unit_of_the_column(income, changed, label):
    found = ask(tax_tree(), EVADER | {"income": income}, counterfactual=ONLY_INCOME)["counterfactual"]
    assert found == {"changes": {"income": changed}, "prediction": label, "optimal": True}


def test_that_no_change_helps_is_proved():
    found = ask(tax_tree(), EVADER | {"refund": "Yes"}, counterfactual=ONLY_INCOME)["counterfactual"]
    assert found == {"changes": None, "prediction": None, "optimal": True}


def test_a_record_that_has_the_wanted_class_needs_no_change():
    assert ask(tax_tree(), EVADER, counterfactual={"to": "Yes"})["counterfactual"]["changes"] == {}


def test_rules_without_data_have_counterfactuals():
    rules = compile_rules("IF age < 30 THEN refuse ELSE accept")
    assert ask(rules, {"age": 22}, counterfactual=True)["counterfactual"]["changes"] == {"age": 30}


def test_a_card_is_raised_just_past_its_cut_off():
    card = loan_card()
    at_500 = replace(card.schema.target, threshold=card.scale.probability(500))
    card = replace(card, schema=replace(card.schema, target=at_500))
    result = ask(card, RISKY | {"income": 40}, minimal=True, counterfactual={"fixed": ["age", "purpose"]})
    assert (result["score"], result["prediction"]) == (500, "refuse")
    assert result["counterfactual"]["changes"] in ({"home": "own"}, {"guarantor": "yes"})
    assert said(result["minimal_reason"]) == [
        ("age", "<=", 29),
        ("home", "!=", "own"),
        ("purpose", "in", ["3", "debt, old"]),
        ("guarantor", "=", "no"),
    ]


def test_past_the_budget_a_card_still_changes_the_fewest_features(monkeypatch):
    best = ask(loan_card(0.1), RISKY, counterfactual=True)["counterfactual"]
    monkeypatch.setattr(counterfactuals, "STEPS", 0)
    found = ask(loan_card(0.1), RISKY, counterfactual=True)["counterfactual"]
    assert (best["optimal"], found["optimal"], found["prediction"]) == (True, False, "accept")
    assert len(found["changes"]) == len(best["changes"]) > 1


@pytest.mark.parametrize("scale", [1e-30, 1 / 3, 1e30])
def test_a_linear_model_is_searched_exactly_at_any_precision(scale):
    table = two_class_loans(100)[["age", "income", "decision"]]
    table["income"] *= scale
    model = fit_predictor("svm", table, kernel="linear")
    results = model.explain(records_of(table)[:30], counterfactual=True)
    assert all(own["counterfactual"]["optimal"] and own["counterfactual"]["changes"] for own in results)


def test_a_huge_number_is_not_taken_for_proof():
    table = two_class_loans(100)[["income", "decision"]]
    model = with_feature(fit_predictor("logistic", table).fitted, "income", min=0.0)
    result = ask(model, {"income": 1e99}, minimal=True, counterfactual=True)
    assert said(result["minimal_reason"]) == [("income", ">=", 1e99)]
    assert not result["counterfactual"]["optimal"]


def test_past_the_budget_nothing_is_claimed(monkeypatch):
    monkeypatch.setattr(counterfactuals, "STEPS", 0)
    monkeypatch.setattr(sufficient_reasons, "STEPS", 0)
    result = ask(tax_rules(), EVADER, minimal=True, counterfactual=ONLY_INCOME)
    assert result["counterfactual"] == {"changes": {"income": 80}, "prediction": "No", "optimal": False}
    assert (result["minimal_reason"], result["warnings"][0]["code"]) == (None, "out_of_budget")


@pytest.mark.parametrize(("algorithm", "options"), [("naive-bayes", {"numeric": "gaussian"}), ("knn", {})])
def test_other_kinds_get_a_change_that_works_but_no_proof(algorithm, options):
    table = loans(150)
    model, records = fit_predictor(algorithm, table, **options), records_of(loans(12, seed=1))
    asked = {"to": "accept", "fixed": ["age"]}
    for record, result in zip(records, model.explain(records, counterfactual=asked), strict=True):
        changes = result["counterfactual"]["changes"]
        assert not result["counterfactual"]["optimal"]
        assert model.predict([record | changes])[0]["prediction"] == "accept"
        assert "age" not in changes
        assert table.income.min() <= changes.get("income", 30) <= table.income.max()


@pytest.mark.parametrize(
    ("case", "question", "complaint"),
    [
        ("tax tree", {"counterfactual": {"to": "Perhaps"}}, "the classes are 'No', 'Yes'"),
        ("tax tree", {"counterfactual": {"fixed": ["incom"]}}, "did you mean 'income'"),
        ("tax tree", {"counterfactual": {"fixed": "income"}}, "a list of feature names"),
        ("tax tree", {"counterfactual": {"keep": []}}, "not 'keep'"),
        ("tax tree", {"counterfactual": "No"}, "must be an object"),
        ("tax tree", {"minimal": 1}, "true or false"),
        ("voting", {"minimal": True}, "rules that vote"),
        ("regression tree", {"counterfactual": True}, "predicts a number"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(case, question, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        Predictor(model_named(case), Card("test")).explain([], **question)
