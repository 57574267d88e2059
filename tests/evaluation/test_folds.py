import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.support.tables import dataset
from whyso.evaluation.folds import held_out, validation_folds
from whyso.tables.datasets.dataset import FoldColumn
from whyso.training.holdout import Holdout
from whyso.training.recipe import Recipe


def visits(customers=150, each=8, seed=0, signal=0.0):
    """A customer's rows are nearly alike and share a label, so rows at random give the label away."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(customers, 3))
    bad = rng.random(customers) < expit(signal * traits[:, 0] - 0.7)
    own = np.arange(customers).repeat(each)
    table = pd.DataFrame(traits[own] + rng.normal(0, 0.01, (len(own), 3))).add_prefix("x").round(3)
    months = rng.integers(0, 20, customers)[own] + rng.integers(0, 4, len(own))
    return table.assign(customer=own, month=months, y=np.where(bad[own], "bad", "good"))


def grouped(table, *, group=True, time=False):
    group, time = (
        FoldColumn(name, table[name].to_numpy(), list(map(str, range(table[name].max() + 1)))) if on else None
        for name, on in (("customer", group), ("month", time))
    )
    return replace(dataset(table.drop(columns=["customer", "month"])), group=group, time=time)


def train(whyso, table, *flags, **how):
    table.to_csv("visits.csv", index=False)
    return whyso("train", "visits.csv", "--target", "y", "-a", "c45", *flags, **how)


def test_folds_keep_groups_whole_and_are_alike_in_size_and_class():
    table = visits().sample(frac=0.7, random_state=0)
    data = grouped(table)
    folds = list(held_out(data, 5, 0))
    assert (np.sum(folds, axis=0) == 1).all()
    assert all(set(table.customer[held]).isdisjoint(table.customer[~held]) for held in folds)
    assert np.ptp([held.sum() for held in folds]) <= 16
    assert np.ptp([data.labels[held].mean() for held in folds]) < 0.06


def test_a_learners_own_holdout_keeps_groups_whole():
    folds = list(Holdout(grouped(visits()), 0).folds(5))
    assert len(folds) == 5
    assert all(set(fitted.group.codes).isdisjoint(held.group.codes) for fitted, held in folds)


@pytest.mark.parametrize("group", [False, True])
def test_each_fold_tests_on_later_rows_than_it_learns_from(group):
    table = visits()
    folds = validation_folds(grouped(table, group=group, time=True), 4, 0)
    assert len(folds) == 4
    assert np.sum([held for _, held in folds], axis=0).max() == 1
    for fitted, held in folds:
        assert table.month[fitted].max() < table.month[held].min()
        assert set(table.customer[fitted]).isdisjoint(table.customer[held]) == group


@pytest.mark.parametrize("algorithm", ["auto", "cart", "scorecard"])
def test_a_learner_that_knows_the_groups_does_not_learn_them_by_heart(algorithm):
    table = visits()
    blind, aware = (Recipe.of(algorithm).fit(grouped(table, group=group)) for group in (False, True))
    assert aware.size <= blind.size / 3


def test_knn_asks_more_neighbours_than_a_customers_own_rows():
    table = visits(signal=1.5)
    blind, aware = (Recipe.of("knn").fit(grouped(table, group=group)) for group in (False, True))
    assert blind.k < 8 < aware.k


@pytest.mark.parametrize("algorithm", ["auto", "c45", "ripper", "scorecard", "logistic", "svm", "knn"])
def test_two_groups_are_enough_to_fit(algorithm):
    table = visits(200, each=1, signal=3).assign(customer=lambda rows: rows.customer % 2)
    assert 0 in Recipe.of(algorithm).fit(grouped(table)).used


def test_groups_remove_the_flattery_and_are_no_feature(whyso):
    blind = json.loads(train(whyso, visits(), "--ignore", "customer", "--json").stdout)
    aware = json.loads(train(whyso, visits(), "--group", "customer", "--json").stdout)
    assert (
        blind["scores"]["cross_validation"]["auc"] > 0.85 > 0.65 > aware["scores"]["cross_validation"]["auc"]
    )
    assert "customer" not in [feature["name"] for feature in aware["features"]]
    assert "5 folds grouped by customer" in whyso("show", "visits@2").stdout


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%Y-%m", "%b-%Y", "%b-%y", "%Y%m"])
def test_periods_follow_time_however_it_is_written(whyso, spelling):
    table = visits(signal=2)
    written = pd.date_range("2019-07-01", periods=24, freq="MS").shift(20, "D").strftime(spelling)
    table = table.assign(month=written[table.month]).drop(columns="customer")
    periods = json.loads(train(whyso, table, "--time", "month", "--json").stdout)["fold_plan"]["periods"]
    places = [list(written).index(period[end]) for period in periods for end in ("first", "last")]
    assert places == sorted(places)
    assert periods[-1]["fitted_rows"] + periods[-1]["rows"] == len(table)
    assert all(period["first"] in whyso("show", "visits").stdout for period in periods)


def test_compare_shows_each_learner_by_period(whyso):
    visits(signal=2).to_csv("visits.csv", index=False)
    flags = "--target", "y", "--time", "month", "--group", "customer", "-a", "logistic", "-a", "c45"
    printed = whyso("compare", "visits.csv", *flags).stdout
    assert "in order of month, grouped by customer" in printed
    assert [line.split()[0] for line in printed.split("AUC from")[1].splitlines()[2:]] == ["logistic", "c45"]


@pytest.mark.parametrize(
    ("change", "flags", "cause"),
    [
        ({"month": 3}, ["--time", "month"], "'month' has one value"),
        ({"customer": 3}, ["--group", "customer"], "need two groups"),
        ({"month": lambda rows: rows.month.mask(rows.index == 5)}, ["--time", "month"], "none on line 7"),
        ({"month": "soon"}, ["--time", "month"], "is not a date"),
        (
            {"month": lambda rows: rows.index % 8},
            ["--time", "month", "--group", "customer"],
            "the same value",
        ),
        ({}, ["--time", "mnth"], "month"),
        ({}, ["--group", "y"], "both --group and --target"),
    ],
)
def test_folds_that_cannot_be_made_are_refused(whyso, change, flags, cause):
    assert cause in train(whyso, visits().assign(**change), *flags, fails=True).stderr
    assert not Path("models/visits").exists()
