"""Models whose pages the console's tests look at."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from tests.support.policies import rule_file
from tests.support.tables import dataset, loans, records_of
from whyso.evaluation.cross_validation import cross_validate
from whyso.importers.conversion import convert
from whyso.importers.measuring import profiled
from whyso.inference.predictor import Predictor
from whyso.models.tree.model import LEAF, Tree
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.text import quoted
from whyso.training.recipe import Recipe
from whyso.training.rules.written import measured_on

MARKUP = "\"'><img src=x id=injected></style><script>document.title='run'</script>&amp;{{7*7}}"

# Every kind, and each form of one that is drawn differently.
VARIANTS = {
    "tree": ("c45", {}),
    "regression": ("cart-regression", {}),
    "rules": ("ripper", {}),
    "votes": ("cn2", {"ordered": False}),
    "bayes": ("naive-bayes", {}),
    "bells": ("naive-bayes", {"numeric": "gaussian"}),
    "neighbors": ("knn", {}),
    "linear": ("perceptron", {}),
    "scorecard": ("scorecard", {}),
    "kernel": ("svm", {}),
    "network": ("mlp", {}),
    "policy": ("c45", {}),
    "ensemble": ("c45", {}),
}


def marked_up_loans():
    """Every name, category and class holds markup. One column has a name that JavaScript objects have too."""
    table = loans(200)
    for column in ("home", "purpose", "guarantor", "decision"):
        table[column] += f"\r\n{MARKUP}" if column == "home" else MARKUP
    return table.rename(columns=lambda name: "__proto__" if name == "income" else name + MARKUP)


@cache
def model_file(kind):
    algorithm, options = VARIANTS[kind]
    recipe = Recipe.of(algorithm, options)
    table = marked_up_loans()
    if recipe.learner.regression:
        table = table.iloc[:, ::-1].dropna()
    if recipe.learner.binary:
        table = table[~table.iloc[:, -1].str.startswith("review")]
    data = dataset(table, regression=recipe.learner.regression)
    scores = {"cross_validation": cross_validate(recipe, data, 2)}
    card = Card(MARKUP, {MARKUP: MARKUP}, data_sha256=MARKUP, scores=scores)
    model = boosted(table) if kind == "ensemble" else recipe.fit(data)
    return to_bytes(marked_up_policy(Predictor(model, card), data) if kind == "policy" else model, card)


def boosted(table):
    categories = table.iloc[:, :-1].select_dtypes(exclude="number")
    inputs = table.iloc[:, :-1].astype(dict.fromkeys(categories, "category"))
    booster = HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=5).fit(inputs, table.iloc[:, -1])
    model = convert(booster, table.columns[-1]).converted
    return profiled(model, model.encoder.records(records_of(table), "error").rows)


def marked_up_policy(inner, data):
    accept, refuse, _ = map(quoted, data.schema.target.classes)
    risk, home, purpose = (quoted(name + MARKUP) for name in ("risk", "home", "purpose"))
    text = f"""
        LET {risk} = probability(inner@1, {refuse})
        {risk}: IF {risk} > 0.5 AND {home} != COLUMN {purpose} THEN {refuse} CODE {risk} {risk}
        ELSE {accept}
    """
    return measured_on(rule_file(text, inner=inner).compile(data.schema), data)


def ladder_file(splits):
    """A tree as deep as it is large: x <= 0 is L1, else x <= 1 is L2, and so on. The example takes L1."""
    schema = dataset(pd.DataFrame({"x": [0, 0, 0, splits], "y": ["a", "b"] * 2})).schema
    places = np.arange(2 * splits + 1)
    inner = (places % 2 == 0) & (places < 2 * splits)
    tree = Tree(
        schema,
        feature=np.where(inner, 0, LEAF),
        threshold=places / 2,
        first_child=np.where(inner, places + 1, 0),
        child_count=np.where(inner, 2, 0),
        routes=np.array([], dtype=np.int64),
        share=np.full(len(places), 0.5),
        rows=np.ones(len(places)),
        values=np.eye(2)[places // 2 % 2],
    )
    return to_bytes(tree, Card("cart"))
