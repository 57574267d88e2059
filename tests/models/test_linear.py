from dataclasses import replace

import numpy as np
import pytest

from tests.support import checker
from tests.support.tables import dataset, records_of, textbook
from whyso.errors import InvalidModel
from whyso.inference.predictor import Predictor
from whyso.models.linear.model import Linear
from whyso.store.card import Card
from whyso.store.format.model_file import from_bytes, to_bytes


def served(built):
    return Predictor(*from_bytes(to_bytes(built, Card("by hand"))))


def tax_scores():
    """refund: No, Yes, null. marital_status: Divorced, Married, Single, null. income: per unit, null."""
    for_yes = np.array([1, -2, 0, 0.5, -3, 0.5, 0, -0.1, 0.25])
    weights = np.column_stack([np.zeros(9), for_yes])
    schema = dataset(textbook("tax")).schema
    return Linear(schema, (0, 1, 2), np.array([0, -0.75]), np.array([0, 0, 100.0]), weights)


def test_the_classroom_weights_get_the_majority_table_right():
    table = textbook("majority")
    weights = np.tile([[0, 0.3], [0, 0]], (3, 1))
    model = served(Linear(dataset(table).schema, (0, 1, 2), np.array([0, -0.4]), np.zeros(3), weights))
    assert [result["prediction"] for result in model.predict(records_of(table))] == list(map(str, table.y))


@pytest.mark.parametrize(
    ("values", "score", "reason"),
    [
        (
            ("No", "Single", 80),
            2.75,
            "Yes rather than No because of income = 80, refund = No, marital_status = Single, "
            "despite the base score",
        ),
        (
            (None, "Married", None),
            -3.5,
            "No rather than Yes because of marital_status = Married, the base score, "
            "despite a missing income",
        ),
    ],
)
def test_the_terms_add_up_and_the_reason_names_the_largest(values, score, reason):
    record = dict(zip(("refund", "marital_status", "income"), values, strict=True))
    (result,) = served(tax_scores()).explain([record])
    checker.check(result, record)
    assert result["explanation"]["scores"] == {"No": 0, "Yes": pytest.approx(score)}
    assert result["probabilities"]["Yes"] == pytest.approx(1 / (1 + np.exp(-score)))
    assert result["reason"] == reason


@pytest.mark.parametrize(
    "change",
    [
        {"features": (0, 2, 1)},
        {"features": (0, 1, 3)},
        {"weights": np.zeros((8, 2))},
        {"weights": np.full((9, 2), 1e200)},
        {"center": np.full(3, 1e200)},
        {"temperature": 0.0},
        {"margins": (1.0,)},
    ],
)
def test_unsound_fields_are_refused(change):
    with pytest.raises(InvalidModel):
        replace(tax_scores(), **change)
