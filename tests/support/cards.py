"""A scorecard written by hand, and two-class loans with a spec."""

from dataclasses import replace
from functools import cache

from tests.support.tables import dataset, loans
from whyso.models.scorecard.characteristic import Bin, Characteristic
from whyso.models.scorecard.model import Scorecard
from whyso.models.scorecard.scale import Scale
from whyso.schema.spec import Spec

COLUMNS = {
    "age": {"label": "Age", "min": 18, "max": 99},
    "income": {
        "label": "Income",
        "missing": [-1],
        "monotone": "decreasing",
        "code": "R07",
        "reason": "Income is too low",
    },
    "home": {"label": "Home", "missing": ["n/a"], "code": "R02", "reason": "Does not own a home"},
}
SAFE = {"age": 50, "income": 80, "home": "own", "purpose": "car", "guarantor": "yes"}
RISKY = {"age": 20, "income": 10, "home": "rent", "purpose": "3", "guarantor": "no"}


def two_class_loans(rows=300, seed=0):
    return loans(rows, seed).replace({"decision": {"review": "accept"}})


def characteristic(points, missing, *, cuts=(), groups=(), missing_rows=0):
    """Each bin had ten rows."""
    bins = tuple(Bin(own, 10, 1) for own in points)
    return Characteristic(cuts, groups, bins, Bin(missing, missing_rows, 0), bool(missing_rows))


@cache
def loan_card(threshold=None):
    """The average points are 15, 30, 10, 5 and 5."""
    schema = Spec.of({"columns": COLUMNS}).applied_to(dataset(two_class_loans()).schema, "refuse", threshold)
    characteristics = (
        characteristic([0, 25, 20], 15, cuts=(29.0, 60.0)),
        characteristic([0, 40, 70], 10, cuts=(20.0, 30.5), missing_rows=10),
        characteristic([20, 0], 4, groups=((0,), (1, 2))),
        characteristic([0, 10], 5, groups=((0, 2), (1, 3, 4))),
        characteristic([0, 10], 0, groups=((0,), (1,))),
    )
    return Scorecard(schema, (0, 1, 2, 3, 4), characteristics, 430, 1, Scale(600, 50, 20))


def with_feature(model, name, /, **fields):
    features = tuple(replace(own, **fields) if own.name == name else own for own in model.schema.features)
    return replace(model, schema=replace(model.schema, features=features))
