import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyso.errors import InvalidRecords
from whyso.schema import Encoder, Feature, Profile, Schema, Target
from whyso.schema.numbers import short_threshold

SCHEMA = Schema(
    (
        Feature("age", "numeric", profile=Profile((10,), 0, (), 20, 30, 60)),
        Feature("home", "nominal", ("3", "Own", "RENT", "True", "rent")),
        Feature("income", "numeric", required=True),
        Feature("unused", "numeric"),
    ),
    Target("decision", ("no", "yes"), (1, 3)),
    ("customer",),
)
ENCODER = Encoder(SCHEMA, used=[0, 1])
GOOD = {"age": 30, "home": "Own", "income": 5}
# One record takes the plain path, and many go by columns.
both_paths = pytest.mark.parametrize("count", [1, 40])


def refusal(records, unseen="error"):
    with pytest.raises(InvalidRecords) as caught:
        ENCODER.records(records, unseen)
    return caught.value.details


@both_paths
@pytest.mark.parametrize(
    ("sent", "code"), [("Own", 1), (" own ", 1), (3, 0), (3.0, 0), (True, 3), ("rent", 4)]
)
def test_a_category_matches_by_text_and_then_loosely(count, sent, code):
    assert ENCODER.records([GOOD | {"home": sent}] * count, "error").rows[:, 1].tolist() == [code] * count


@both_paths
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"age": "30"}, "takes a number"),
        ({"age": True}, "takes a number"),
        ({"age": [30]}, "a list"),
        ({"age": math.inf}, "finite"),
        ({"age": math.nan}, "finite"),
        ({"age": 10**400}, "finite"),
        ({"home": "Rent"}, "allowed: '3', 'Own'"),
        ({"home": {}}, "an object"),
        ({"income": None}, "required"),
        ({"agee": 1}, "did you mean 'age'"),
    ],
)
def test_a_bad_value_is_refused_by_record_and_feature(count, change, words):
    (detail,) = refusal([GOOD] * count + [GOOD | change])
    assert (detail["record"], detail["feature"]) == (count, *change)
    assert words in detail["message"]


def test_a_needed_feature_must_be_present_but_may_be_null():
    assert refusal([{"home": "Own", "income": 1}])[0]["feature"] == "age"
    assert np.isnan(ENCODER.records([GOOD | {"age": None}], "error").rows[0, 0])


@both_paths
def test_the_tables_other_columns_are_passed_over(count):
    extra = GOOD | {"unused": "anything", "customer": [1], "decision": "no"}
    assert ENCODER.records([extra] * count, "error").rows[0].tolist() == [30, 1, 5, 0]


@both_paths
def test_an_unseen_category_may_count_as_missing_and_a_far_number_warns(count):
    batch = ENCODER.records([GOOD | {"home": "boat", "age": 500}] * count, "missing")
    assert np.isnan(batch.rows[:, 1]).all()
    assert [warning["code"] for warning in batch.warnings[count - 1]] == ["out_of_range", "unseen_category"]


def test_details_stop_at_their_limit():
    assert len(refusal([GOOD | {"age": "x"}] * 500)) == 100


def test_a_tie_goes_to_the_commoner_class():
    labels, tied = SCHEMA.target.choose(np.array([[0.5, 0.5], [0.6, 0.4]]))
    assert (labels.tolist(), tied.tolist()) == ([1, 0], [True, False])


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True))
def test_a_threshold_always_parts_its_neighbours(pair):
    below, above = sorted(pair)
    assert below <= short_threshold(below, above) < above


def test_a_threshold_is_short():
    assert [short_threshold(*gap) for gap in [(95, 100), (0.1 + 0.2, 0.5), (-3, 3.1)]] == [97.5, 0.4, 0]
