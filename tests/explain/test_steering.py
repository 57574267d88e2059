"""The spec steers counterfactuals. test_brute_force.py shows that exact searches stay optimal under it."""

import numpy as np
import pandas as pd
import pytest

from whyso import Classifier
from whyso.inference.predictor import Predictor
from whyso.rulelang.compiler import compile_rules
from whyso.schema.spec import Spec
from whyso.store.card import Card
from whyso.store.format.model_file import from_bytes, to_bytes


def change_of(rules, column, value):
    written = compile_rules(f"IF {rules} THEN yes ELSE no", spec=Spec.of({"columns": {"x": column}}))
    model = Predictor(*from_bytes(to_bytes(written, Card("compiled"))))
    found = model.explain([{"x": value}], counterfactual=True)[0]["counterfactual"]
    assert found["optimal"]
    return found["changes"] and found["changes"]["x"]


@pytest.mark.parametrize(
    ("rules", "column", "value", "expected"),
    [
        ("x > 5", {"missing": [6, 7]}, 1, 8),
        ("x > 5", {"max": 5.5}, 1, 5.1),
        ("x > 5", {"max": 5}, 1, None),
        ("x >= 5", {"max": 5, "missing": [5]}, 1, None),
        ("x > 5", {"change": "down"}, 1, None),
        ("x > 5", {"change": "up"}, None, None),
        ("x < 5", {"missing": [0]}, None, 1),
        ("x < 50", {"min": 18}, None, 18),
        ("x > 0", {"min": 0, "max": 1, "missing": [0, 1], "required": True}, 0.5, None),
        ("x != a", {"missing": ["other"]}, "a", "other 2"),
    ],
)
def test_rules_without_data_keep_to_the_spec(rules, column, value, expected):
    assert change_of(rules, column, value) == expected


@pytest.mark.parametrize("algorithm", ["knn", "perceptron"])
def test_a_bounded_search_keeps_to_the_spec(algorithm):
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 30, (200, 3)), columns=["price", "income", "age"])
    holes = list(range(1, 30, 2))
    X["income"] -= X.income % 2
    columns = {
        "price": {"change": "down"},
        "income": {"change": "up", "missing": holes},
        "age": {"change": "never"},
    }
    classifier = Classifier(algorithm, spec={"columns": columns}).fit(X, X.price > X.income + X.age - 15)
    moves = [
        (name, new - X.loc[row, name], new)
        for row, result in enumerate(classifier.explain(X[:40], counterfactual=True))
        for name, new in (result["counterfactual"]["changes"] or {}).items()
    ]
    assert {(name, step > 0) for name, step, _ in moves} == {("price", False), ("income", True)}
    assert not [new for name, _, new in moves if name == "income" and new in holes]
