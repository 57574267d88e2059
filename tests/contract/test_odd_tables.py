"""Any choice of options on any small, odd table gives a model or a refusal, and never a crash."""

import os

import msgspec.inspect as kinds
import numpy as np
import pandas as pd
import pytest

from tests.support.tables import dataset
from whyso import WhysoError
from whyso.store.card import Card
from whyso.store.format.model_file import from_bytes, to_bytes
from whyso.training.learners import LEARNERS
from whyso.training.recipe import Recipe

TRIES = int(os.environ.get("ODD_TABLES", 12))


def odd_column(rng, rows, nominal):
    codes = pd.Series(rng.integers(0, rng.choice([1, 2, 3, 12, 1000]), rows))
    column = ("v" + codes.astype(str)).astype(object) if nominal else codes * rng.choice([1, -1e-9, 1e12])
    return column.mask(rng.random(rows) < rng.choice([0, 0, 0, 0.1, 0.9, 1]))


def odd_data(rng, learner):
    rows = rng.choice([3, 8, 63, 64, 65, 330])
    nominal = rng.random(rng.integers(1, 5)) < (1 if learner.name == "id3" else 0.5)
    table = pd.DataFrame({f"x{place}": odd_column(rng, rows, kind) for place, kind in enumerate(nominal)})
    labels = np.append(
        [0, 1], rng.integers(0, rng.choice([1, 2] if learner.binary else [1, 2, 3, 7]), rows - 2)
    )
    table["y"] = labels if learner.regression else [f"c{label}" for label in labels]
    data = dataset(table, regression=learner.regression)
    return data.reweighted(data.weights * rng.choice([0.01, 1, 50], rows)) if rng.random() < 0.3 else data


def choices(kind):
    match kind:
        case kinds.LiteralType():
            return list(kind.values)
        case kinds.BoolType():
            return [False, True]
        case kinds.UnionType():
            return [choice for part in kind.types for choice in choices(part)]
        case kinds.IntType() | kinds.FloatType() if kind.ge is not None:
            return [kind.ge]
    return []


def odd_options(rng, learner):
    offered = {
        field.encode_name: choices(field.type) for field in kinds.type_info(learner.module.Options).fields
    }
    return {
        name: values[rng.integers(len(values))]
        for name, values in offered.items()
        if values and rng.random() < 0.4
    }


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
def test_an_odd_table_gives_a_model_or_a_refusal(learner):
    models = 0
    for seed in range(TRIES):
        rng = np.random.default_rng(seed)
        try:
            data = odd_data(rng, learner)
            model = Recipe.of(learner.name, odd_options(rng, learner)).fit(data)
        except WhysoError:
            continue
        loaded, _ = from_bytes(to_bytes(model, Card(learner.name)))
        assert len(loaded.predict(data.rows)) == len(data)
        models += 1
    assert models >= TRIES / 4
