"""Logistic regression, held to scikit-learn's."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from tests.support.tables import loans
from whyso import Classifier


def split(table):
    return table.iloc[:, :-1], table.decision


@pytest.mark.parametrize("merged", [{}, {"review": "accept"}, {"review": "refuse"}], ids=str)
@pytest.mark.parametrize("C", [0.05, 10])
def test_a_given_penalty_gives_the_probabilities_of_scikit_learn(merged, C):
    features, labels = split(loans(missing=0).replace(merged))
    weights = np.random.default_rng(0).integers(1, 4, len(labels))
    encoded = pd.get_dummies(features, dtype=float)
    for name in ("age", "income"):
        encoded[name] /= np.std(encoded[name].repeat(weights))
    peer = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10).fit(encoded, labels, weights)
    ours = Classifier("logistic", {"C": C}).fit(features, labels, weights)
    assert ours.predict_proba(features) == approx(peer.predict_proba(encoded), abs=2e-3)


@pytest.mark.parametrize("strength", [0, 3])
def test_the_chosen_penalty_is_about_as_good_as_the_better_extreme(strength):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(3200, 30))
    labels = rng.random(3200) < expit(strength * features[:, 0])

    def held_out_loss(**options):
        fitted = Classifier("logistic", options).fit(features[:200], labels[:200])
        return log_loss(labels[200:], fitted.predict_proba(features[200:]))

    better, worse = sorted([held_out_loss(C=1e-3), held_out_loss(C=1e3)])
    assert held_out_loss() < better + 0.01 < worse


def test_a_table_of_counts_is_hardly_shrunk():
    cells = pd.DataFrame({"grade": np.repeat(list("abcdefghijklmnopqrstuvwxy"), 2)})
    bads = np.linspace(20, 500, 25)
    fitted = Classifier("logistic").fit(
        cells, [1, 0] * 25, np.column_stack([bads, 1000 - bads]).ravel().round()
    )
    assert fitted.predict_proba(cells[::2])[:, 1] == approx(bads / 1000, abs=0.015)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), rising=st.booleans(), positive=st.sampled_from(["accept", "refuse"]))
def test_monotone_holds_for_the_positive_class(seed, rising, positive):
    features, labels = split(loans(150, seed).replace({"review": "accept"}))
    spec = {"columns": {"income": {"monotone": "increasing" if rising else "decreasing"}}}
    fitted = Classifier("logistic", positive=positive, spec=spec).fit(features, labels)
    sweep = pd.concat([features[:1]] * 2).assign(income=[10, 90])
    low, high = fitted.predict_proba(sweep)[:, list(fitted.classes_).index(positive)]
    # A higher income is accepted more often, so the other direction can only flatten it.
    agrees = rising == (positive == "accept")
    assert np.sign(high - low) == ((1 if rising else -1) if agrees else 0)


def test_the_description_is_the_model_in_legible_units():
    features, labels = split(loans(missing=0).replace({"review": "accept"}))
    features = features[["income", "home"]].assign(income=features.income * 1000)
    fitted = Classifier("logistic", spec={"columns": {"income": {"label": "Salary"}}}).fit(features, labels)
    text = str(fitted.model_)
    assert "log-odds of refuse" in text
    base, rent = (float(re.search(rf"^ *{name} +(\S+)", text, re.MULTILINE)[1]) for name in ("base", "rent"))
    center, slope, ratio = map(
        float, re.search(r"Salary\n +per 10000 above (\S+) +(\S+) +(\S+)", text).groups()
    )
    record = pd.DataFrame({"income": [center + 20_000], "home": ["rent"]})
    assert fitted.predict_proba(record)[0, 1] == approx(expit(base + rent + 2 * slope), rel=1e-12)
    assert ratio == approx(np.exp(slope), rel=0.01)
