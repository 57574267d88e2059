from dataclasses import replace

import pytest

from tests.support import handmade
from whyso.rulelang.compiler import compile_rules
from whyso.schema import Feature
from whyso.store.card import Card, ClassScores, Scores
from whyso.store.repository.guard import breaks, warnings
from whyso.store.repository.stored_model import StoredModel

TREE = handmade.tax_tree()


def with_feature(name, **changes):
    features = (
        replace(own, profile=None, **changes) if own.name == name else own for own in TREE.schema.features
    )
    return replace(TREE, schema=replace(TREE.schema, features=tuple(features)))


def with_status(*last, **changes):
    """The tree with its last marital status renamed."""
    values = TREE.schema.features[TREE.schema.positions["marital_status"]].values
    return with_feature("marital_status", values=(*values[:-1], *last), **changes)


def found(current, successor):
    return [message for _, message in breaks(current, successor)]


def test_a_column_that_callers_may_send_must_stay_even_if_it_is_not_read():
    carrying = replace(TREE, schema=replace(TREE.schema, other_columns=("id",)))
    assert found(carrying, TREE) == ["'id' is no longer a known column"]
    assert found(TREE, carrying) == []


def test_a_category_must_stay_unless_it_is_still_taken_in_another_way():
    today = with_status("Single")
    assert found(today, with_status("Widowed")) == ["'marital_status' no longer takes the category 'Single'"]
    assert found(today, with_status("SINGLE")) == []
    assert found(today, with_status("Widowed", unseen="other")) == []
    assert found(today, with_status("Widowed", missing=("Single",))) == []


def test_written_rules_take_any_category_and_a_learned_model_does_not():
    written = compile_rules("IF marital_status = Single AND refund = No AND income > 80 THEN Yes\nELSE No")
    assert "'marital_status' no longer takes unknown categories" in found(written, TREE)


def test_every_break_of_a_feature_is_listed():
    assert found(with_feature("income", missing=(-1.0,)), with_feature("income", required=True, min=0.0)) == [
        "'income' no longer takes null",
        "'income' now takes only numbers from 0 up",
        "'income' no longer takes '-1' as missing",
    ]


def test_a_derived_feature_breaks_callers_only_if_it_can_refuse_a_record():
    def deriving(**bounds):
        monthly = Feature("monthly", "numeric", derived=True, expression="income / 12", **bounds)
        return replace(TREE, schema=replace(TREE.schema, features=(*TREE.schema.features, monthly)))

    assert found(TREE, deriving()) == found(deriving(max=9.0), deriving(max=10.0)) == []
    assert found(TREE, deriving(max=9.0)) == ["'monthly' now takes only numbers up to 9"]


def warned(old, new, model=TREE):
    cards = (Card("test", scores={"cross_validation": scores} if scores else {}) for scores in (old, new))
    pair = (StoredModel("tax", version, "", own, next(cards)) for version, own in [(1, TREE), (2, model)])
    return [own["code"] for own in warnings(*pair)]


@pytest.mark.parametrize(
    ("rows", "old", "new", "worse"),
    [
        (1000, {"auc": 0.78}, {"auc": 0.70}, True),
        (1000, {"auc": 0.78}, {"auc": 0.76}, False),
        (50, {"auc": 0.78}, {"auc": 0.70}, False),
        (1000, {"auc": 0.70}, {"auc": 0.78}, False),
        (1000, {"auc": 0.78, "accuracy": 0.8}, {"auc": 0.78, "accuracy": 0.6}, False),
        (1000, {"accuracy": 0.8}, {"accuracy": 0.6}, True),
        (1000, {"auc": 0.78, "log_loss": 0.5}, {"auc": 0.78, "log_loss": 0.9}, True),
        (1000, {"rmse": 10.0}, {"rmse": 13.0}, True),
        (1000, {"rmse": 10.0}, {"rmse": 10.4}, False),
    ],
)
def test_scores_are_warned_of_only_when_clearly_worse(rows, old, new, worse):
    assert warned(Scores(rows, **old), Scores(rows, **new)) == ["worse_scores"] * worse
    assert warned(None, Scores(rows, **new)) == warned(Scores(rows, **old), None) == []


@pytest.mark.parametrize(("method", "caveat"), [("cross_validation", True), ("test", False)])
def test_scores_that_were_measured_in_different_ways_say_so(method, caveat):
    champion = StoredModel("tax", 1, "", TREE, Card("test", scores={"test": Scores(1000, auc=0.99)}))
    challenger = StoredModel("tax", 2, "", TREE, Card("test", scores={method: Scores(1000, auc=0.75)}))
    (worse,) = warnings(champion, challenger)
    assert ("the first are cross-validated, the second from a test file" in worse["message"]) == caveat


def test_a_constant_is_warned_of():
    assert warned(None, None, compile_rules("IF income > 80 THEN Yes\nELSE No")) == []
    assert warned(None, None, compile_rules("ELSE No")) == ["constant"]
    classes = {"No": ClassScores(7, 0.7, 1), "Yes": ClassScores(3, None, 0)}
    assert warned(None, Scores(10, classes=classes, confusion=((7, 0), (3, 0)))) == ["constant"]


def test_another_order_of_the_columns_is_warned_of():
    rules = compile_rules("IF income > 80 AND refund = No AND marital_status = Single THEN Yes\nELSE No")
    assert warned(None, None, rules) == ["column_order"]
