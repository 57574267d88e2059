"""The tables that tests learn from."""

from pathlib import Path

import numpy as np
import pandas as pd

from whyso.inference.predictor import Predictor
from whyso.tables.datasets.frames import dataset_of
from whyso.training.recipe import Recipe

TEXTBOOK = Path(__file__).parent.parent / "textbook"


def textbook(name):
    """A classroom table, without its column of names."""
    return pd.read_csv(TEXTBOOK / f"{name}.csv").drop(columns="name", errors="ignore")


def loans(rows=300, seed=0, missing=0.05):
    """Made-up applications: numbers, categories, gaps, three classes and some noise."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows).astype(float),
            "income": rng.lognormal(3.5, 0.5, rows).round(1),
            "home": rng.choice(["own", "rent", "with parents"], rows),
            "purpose": rng.choice(["car", "study", "house", "debt, old", "3"], rows),
            "guarantor": rng.choice(["yes", "no"], rows, p=[0.2, 0.8]),
        }
    )
    risk = (table.income < 30) * 2 + (table.home != "own") + table.purpose.isin(["debt, old", "3"])
    risk += (table.age < 30) * 1 - (table.guarantor == "yes") + rng.normal(0, 0.4, rows)
    table = table.mask(rng.random(table.shape) < missing)
    table["decision"] = np.select([risk < 1.5, risk < 2.7], ["accept", "review"], "refuse")
    return table


def dataset(table, **settings):
    """The last column is the target."""
    return dataset_of(table.iloc[:, :-1], table.iloc[:, -1], **settings)


def fit_model(algorithm, table, seed=0, **options):
    recipe = Recipe.of(algorithm, options, seed)
    return recipe.fit(dataset(table, regression=recipe.learner.regression))


def fit_predictor(algorithm, table, seed=0, **options):
    recipe = Recipe.of(algorithm, options, seed)
    data = dataset(table, regression=recipe.learner.regression)
    return Predictor(recipe.fit(data), recipe.card(data))


def records_of(table):
    """The rows as JSON records, without the target."""
    features = table.iloc[:, :-1].astype(object)
    return features.where(features.notna(), None).to_dict("records")


def defaults(rows=400, seed=0):
    """Loans with two classes, of which `bad` is the rarer, and a `region` with gaps and one rare value."""
    table, rng = loans(rows, seed), np.random.default_rng(seed)
    bad = (table.pop("decision") == "refuse") ^ (rng.random(rows) < 0.1)
    table["region"] = rng.choice(["north", "south", "isle", None], rows, p=[0.5, 0.33, 0.02, 0.15])
    return table.assign(outcome=np.where(bad, "bad", "good"))
