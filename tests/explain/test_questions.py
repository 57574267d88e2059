import pytest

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


def test_past_the_budget_nothing_is_claimed(monkeypatch):
    monkeypatch.setattr(counterfactuals, "STEPS", 0)
    monkeypatch.setattr(sufficient_reasons, "STEPS", 0)
    result = ask(tax_rules(), EVADER, minimal=True, counterfactual=ONLY_INCOME)
    assert result["counterfactual"] == {"changes": {"income": 80}, "prediction": "No", "optimal": False}
    assert (result["minimal_reason"], result["warnings"][0]["code"]) == (None, "out_of_budget")


@pytest.mark.parametrize("algorithm", ["naive-bayes", "knn"])
def test_other_kinds_get_a_change_that_works_but_no_proof(algorithm):
    table = loans(150)
    model, records = fit_predictor(algorithm, table), records_of(loans(12, seed=1))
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
