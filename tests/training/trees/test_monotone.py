"""`monotone` holds for every record, on tables that do their best to break it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import dataset
from whyso.training.recipe import Recipe

SIGNS = {"increasing": 1, "decreasing": -1}


def constrained(data, directions):
    features = tuple(
        replace(feature, monotone=directions.get(feature.name)) for feature in data.schema.features
    )
    return replace(data, schema=replace(data.schema, features=features))


def wavy(rng, rows=400):
    """The risk rises and falls with `x` and `y`, differently in each group. Every column has gaps."""
    table = pd.DataFrame(
        {"x": rng.normal(size=rows), "y": rng.integers(-3, 4, rows), "z": rng.normal(size=rows)}
    )
    group = rng.integers(0, 3, rows)
    slopes = rng.normal(size=(3, 3))[group]
    score = np.sin(3 * table.x) * 2 + (slopes * table).sum(axis=1) + rng.normal(size=rows)
    table["group"] = group.astype(str)
    table = table.mask(rng.random(table.shape) < 0.15).assign(label=np.where(score > 0.5, "bad", "good"))
    target = {"positive": str(rng.choice(["bad", "good"])), "threshold": rng.choice([None, 0.3])}
    return dataset(table, **target).reweighted(rng.choice([0.5, 1, 2], rows))


def steps(tree, records, position):
    """How the risk changes across each of the feature's thresholds, as [threshold, record]."""
    values = np.append(np.unique(tree.threshold[tree.feature == position]), 99)
    rows = np.tile(records, (len(values), 1))
    rows[:, position] = values.repeat(len(records))
    risks = tree.answer(rows).probabilities[:, tree.schema.target.positive_index]
    return np.diff(risks.reshape(len(values), -1), axis=0)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"prune": "none"},
        {"prune": "none", "shrink": False, "min_leaf": 1},
        {"prune": "pessimistic", "criterion": "twoing"},
        {"prune": "reduced-error", "missing": "mode", "class_weight": "balanced"},
    ],
    ids=str,
)
def test_the_risk_never_moves_against_the_direction(options):
    moved = broken_without = 0
    for seed in range(6):
        rng, recipe = np.random.default_rng(seed), Recipe.of("cart", options)
        data, directions = wavy(rng), {name: str(rng.choice(list(SIGNS))) for name in "xy"}
        tree, free = recipe.fit(constrained(data, directions)), recipe.fit(data)
        records = np.where(rng.random((40, 4)) < 0.3, np.nan, data.rows[:40])
        for position, direction in enumerate(directions.values()):
            rises = SIGNS[direction] * steps(tree, records, position)
            assert (rises > -1e-12).all()
            moved += (rises > 0.01).any()
            broken_without += (SIGNS[direction] * steps(free, records, position) < -0.01).any()
    assert moved >= 4
    assert broken_without >= 4


@pytest.mark.parametrize(("direction", "size"), [("increasing", 2), ("decreasing", 1)])
def test_a_split_is_made_only_in_the_direction(direction, size):
    data = dataset(pd.DataFrame({"debt": range(100), "y": ["good"] * 70 + ["bad"] * 30}), positive="bad")
    assert Recipe.of("cart").fit(constrained(data, {"debt": direction})).size == size


def test_leaves_that_are_out_of_order_meet_at_their_mean():
    cells = [(0, "a", 10), (0, "b", 50), (1, "a", 90), (1, "b", 30)]
    rows = [(x, group, "bad" if row < bad else "good") for x, group, bad in cells for row in range(100)]
    data = dataset(pd.DataFrame(rows, columns=["x", "group", "y"]), positive="bad")
    tree = Recipe.of("cart", {"prune": "none", "shrink": False}).fit(constrained(data, {"x": "increasing"}))
    assert tree.answer(data.rows[::100]).probabilities[:, 0] == pytest.approx([0.1, 0.4, 0.9, 0.4], abs=0.005)
