"""Every way in which a ColumnTransformer selects columns, checked against what it really passes on."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from whyso.errors import InvalidInput
from whyso.importers.conversion import convert
from whyso.importers.lineage import Transformed, trace
from whyso.inference.predictor import Predictor

# The names are not sorted, so that a slice of names must go by position.
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 5)), columns=list("dbeac"))
LABELS = np.where(FRAME @ [1, -2, 3, -4, 5] > 0, "yes", "no")
MASK = [True, False, False, True, True]

BY_POSITION = {
    "positions": [3, 0],
    "negative positions": [-1, 1, -3],
    "a tuple": (2, 1),
    "a callable that returns positions": lambda _: [2, 1],
    "an array of positions": np.array([4, 2], dtype=np.uint8),
    "a slice": slice(1, 3),
    "a slice with a step": slice(0, None, 2),
    "a negative slice": slice(-3, -1),
    "a reversed slice": slice(3, 0, -1),
    "a mask": MASK,
    "a mask array": np.array(MASK),
    "a callable that returns a mask": lambda table: np.arange(table.shape[1]) > 2,
    "an empty list": [],
    "an empty mask": [False] * 5,
}
BY_NAME = {
    "names": ["a", "d"],
    "a tuple of names": ("c", "b"),
    "an array of names": np.array(["e", "b"]),
    "an index of names": FRAME.columns[[4, 0]],
    "an empty index": FRAME.columns[:0],
    "a slice of names": slice("b", "a"),
    "a slice from a name": slice("e", None),
    "a slice up to a name": slice(None, "b"),
    "a slice of everything": slice(None),
    "a mask series": pd.Series(MASK, index=FRAME.columns),
    "a column selector": make_column_selector("[ab]"),
    "a column selector that matches nothing": make_column_selector("z"),
    "a callable that returns a slice": lambda _: slice("e", "c"),
}


def assert_traced(transformer, table):
    """The transformer only moves columns, so its output shows where each came from."""
    output = np.asarray(transformer.fit_transform(table))
    sources = [column.source for column in trace(transformer, [Transformed(n) for n in range(5)])]
    np.testing.assert_array_equal(output, FRAME.to_numpy()[:, sources])


def assert_imported(transformer, table):
    model = make_pipeline(transformer, LogisticRegression()).fit(table, LABELS)
    converted, card, _ = convert(model)
    names = FRAME.columns if table is FRAME else [f"x{n}" for n in range(5)]
    results = Predictor(converted, card).predict(FRAME.set_axis(names, axis=1).to_dict("records"))
    probabilities = [result["probabilities"]["yes"] for result in results]
    np.testing.assert_allclose(probabilities, model.predict_proba(table)[:, 1], atol=1e-9)


@pytest.mark.parametrize("remainder", ["drop", "passthrough"])
@pytest.mark.parametrize("case", BY_POSITION | BY_NAME)
def test_a_selector_on_a_frame(case, remainder):
    part = "passthrough", (BY_POSITION | BY_NAME)[case]
    assert_traced(make_column_transformer(part, remainder=remainder), FRAME)


@pytest.mark.parametrize("case", BY_POSITION)
@pytest.mark.parametrize("table", [FRAME.to_numpy(), FRAME.set_axis([4, 3, 2, 1, 0], axis=1)])
def test_a_selector_without_column_names(case, table):
    assert_traced(make_column_transformer(("passthrough", BY_POSITION[case]), remainder="passthrough"), table)


@pytest.mark.parametrize("case", BY_POSITION | BY_NAME)
def test_the_imported_model_matches_the_original(case):
    part = StandardScaler(), (BY_POSITION | BY_NAME)[case]
    table = FRAME if case in BY_NAME else FRAME.to_numpy()
    assert_imported(make_column_transformer(part, remainder="passthrough"), table)


def test_repeated_positions_are_not_a_mask():
    assert_traced(make_column_transformer(("passthrough", [1, 0, 0, 1, 1])), FRAME.to_numpy())


@pytest.mark.parametrize("scalar", ["e", 2, -1])
def test_a_scalar_selects_one_column(scalar):
    assert_imported(make_column_transformer(("drop", scalar), remainder=StandardScaler()), FRAME)
    # A scalar passes on a vector, which no supported step accepts.
    reshaped = make_column_transformer((FunctionTransformer(pd.DataFrame), scalar))
    with pytest.raises(InvalidInput, match="FunctionTransformer"):
        assert_imported(reshaped, FRAME)


@pytest.mark.parametrize("inner", [["d"], [-1, 0], slice("a", "d"), [False, True, True]])
def test_a_nested_selector_refers_to_the_columns_that_reach_it(inner):
    nested = make_column_transformer(("passthrough", inner), remainder="passthrough")
    outer = make_column_transformer((nested, ["c", "a", "d"]), ("passthrough", [1]))
    assert_traced(outer, FRAME)
    assert_imported(outer, FRAME)


def test_a_later_step_selects_by_the_names_that_an_earlier_one_made():
    first = make_column_transformer(("passthrough", ["c", "b"]), remainder="passthrough")
    second = make_column_transformer(("passthrough", ["remainder__a", "passthrough__c"]))
    steps = make_pipeline(first, second).set_output(transform="pandas")
    assert_traced(steps, FRAME)
    assert_imported(steps, FRAME)
