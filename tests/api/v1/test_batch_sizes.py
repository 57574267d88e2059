"""The encoder has a path for few records and one for many. A caller must not be able to tell."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.served import EVADER, tree_file
from whyso.errors import InvalidRecords
from whyso.inference.predictor import Predictor
from whyso.store.format.model_file import from_bytes

ODD = [None, 3, 95.5, 1e308, 10**400, float("nan"), True, "95", " no", "Married", [], {}, Decimal("95.5")]
CHANGES = st.dictionaries(st.sampled_from([*EVADER, "refnud"]), st.sampled_from(ODD), max_size=2)


@pytest.fixture(scope="module")
def model():
    return Predictor(*from_bytes(tree_file()))


def outcome(model, records, unseen):
    try:
        return model.explain(records, unseen=unseen)[:3]
    except InvalidRecords as refusal:
        return refusal.details


@pytest.mark.parametrize("unseen", ["error", "missing"])
@pytest.mark.parametrize("income", [95, 95.0])
@given(changes=st.lists(CHANGES, min_size=3, max_size=3))
def test_company_changes_no_answer_and_no_refusal(model, unseen, income, changes):
    usual = EVADER | {"income": income}
    records = [usual | change for change in changes]
    assert outcome(model, records + [usual] * 50, unseen) == outcome(model, records, unseen)


@pytest.mark.parametrize("value", ODD)
@pytest.mark.parametrize("name", EVADER)
def test_one_odd_value_fares_alike_in_any_batch(model, name, value):
    records = [EVADER | {"income": 95.0} | change for change in ({}, {name: value}, {})]
    assert outcome(model, records + records[:1] * 50, "missing") == outcome(model, records, "missing")
