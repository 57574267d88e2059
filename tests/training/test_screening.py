"""A column of very many categories is used only where it helps."""

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import dataset, fit_model
from whyso.training import neighbors
from whyso.training.recipe import Recipe

LEARNERS = ["id3", "c45", "cart", "oner", "cn2", "ripper", "c45rules", "naive-bayes", "knn", "pebls"]


def shops(categories, effect, rows=1200):
    """The last feature is a shop, which moves the score by `effect` deviations."""
    rng = np.random.default_rng(0)
    grade, shop = rng.integers(0, 4, rows), rng.integers(0, categories, rows)
    score = grade - 1.5 + effect * rng.normal(size=categories)[shop] + rng.normal(size=rows)
    return pd.DataFrame({"grade": grade.astype(str), "shop": shop.astype(str), "y": score > 0}), score


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_with_too_few_rows_to_each_category_the_column_might_as_well_be_absent(algorithm):
    table, _ = shops(600, 0.3)
    narrow = table.drop(columns="shop")
    model, without = fit_model(algorithm, table), fit_model(algorithm, narrow)
    assert model.used == (0,)
    expected = without.answer(dataset(narrow).rows).probabilities
    assert model.answer(dataset(table).rows).probabilities == pytest.approx(expected)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "oner", "naive-bayes", "knn"])
def test_a_column_that_helps_is_kept_and_one_beside_it_is_not(algorithm):
    table, _ = shops(110, 10)
    table.insert(0, "receipt", [f"r{row // 2}" for row in range(len(table))])
    assert {0, 2} & set(fit_model(algorithm, table).used) == {2}


@pytest.mark.parametrize(("categories", "effect", "kept"), [(600, 0.3, False), (110, 10, True)])
def test_a_numeric_target_is_screened_too(categories, effect, kept):
    table, score = shops(categories, effect)
    assert (1 in fit_model("cart-regression", table.assign(y=score), prune="none").used) == kept


def test_a_column_that_is_left_out_makes_no_row_incomplete():
    table, _ = shops(600, 0.3)
    assert Recipe.of("c45", {"missing": "drop"}).fit(dataset(table)).rows[0] == len(table)


def test_a_column_that_would_make_the_table_too_large_is_left_out(monkeypatch):
    monkeypatch.setattr(neighbors, "_MAX_SHARES", 100)
    assert fit_model("knn", shops(110, 10)[0]).used == (0,)
