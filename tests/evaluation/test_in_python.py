"""`whyso.evaluate`, and what else a notebook uses."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import average_precision_score

from tests.support.tables import defaults, records_of
from whyso import Classifier, WhysoError, evaluate, load

TABLE, NEW = defaults(), defaults(seed=1)
X, y = NEW.drop(columns="outcome"), NEW.outcome


@pytest.fixture(scope="module")
def fitted():
    return Classifier("naive-bayes").fit(TABLE.drop(columns=["region", "outcome"]), TABLE.outcome)


def test_it_gives_the_figures_of_the_command(whyso, fitted):
    weights = np.arange(len(X)) % 3
    fitted.model_.save("m.whyso")
    NEW.assign(w=weights).to_csv("new.csv", index=False)
    flags = "--by", "region", "--by", "age", "--weight", "w", "--adverse", "good", "--json"
    expected = json.loads(whyso("evaluate", "m.whyso", "new.csv", *flags).stdout)
    for model in fitted, load("m.whyso"):
        found = evaluate(model, X, y, by=["region", "age"], sample_weight=weights, adverse="good")
        assert (dict(found), found.ks) == (expected, expected["ks"])


@pytest.mark.parametrize(
    "by", ["region", X.region, X[["region"]], {"region": list(X.region)}, X.region.to_numpy()]
)
def test_groups_come_by_name_or_by_value(fitted, by):
    groups = evaluate(fitted, X.set_axis(X.index[::-1]), y, by=by).groups
    assert [own["rows"] for own in groups] == X.region.value_counts(dropna=False).sort_index().tolist()


def test_arrays_and_labels_that_are_not_text():
    rows = X[["age", "income"]].to_numpy()
    classifier = Classifier("naive-bayes").fit(rows, y == "bad")
    found = evaluate(classifier, rows, (y == "bad").tolist(), positive=False)
    assert found.training_rows
    assert found.average_precision == approx(
        average_precision_score(y != "bad", classifier.predict_proba(rows)[:, 0])
    )


def test_rows_that_are_left_out_or_changed_are_warned_of(fitted):
    with pytest.warns(UserWarning, match="left out: 5|not seen in training") as warned:
        found = evaluate(fitted, X.assign(home="boat"), y.mask(y.index < 5))
    assert (found.rows, len(warned)) == (395, 2)
    assert "left out: 5" in found._repr_html_()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": Classifier()}, "fitted Classifier"),
        ({"y": y[1:]}, "each of the 400 rows"),
        ({"y": y == "bad"}, "the model's classes are"),
        ({"X": X.drop(columns="age")}, "age"),
        ({"by": "regoin"}, "did you mean 'region'"),
        ({"sample_weight": -np.ones(400)}, "weight on row 0"),
        ({"sample_weight": y}, "must hold numbers"),
    ],
)
def test_bad_input_is_refused_by_name(fitted, changes, cause):
    with pytest.raises(WhysoError, match=cause):
        evaluate(**{"model": fitted, "X": X, "y": y} | changes)


def test_a_loaded_model_takes_a_dataframe_as_it_takes_records(fitted):
    frame = NEW[NEW.columns[::-1]].astype({"home": "category", "age": "Int64"}).assign(note=pd.Timestamp(0))
    records = records_of(NEW.drop(columns="region"))
    assert fitted.model_.predict(frame) == fitted.model_.predict(records)
    assert fitted.model_.explain(frame[:3], minimal=True) == fitted.model_.explain(records[:3], minimal=True)
    assert fitted.model_.predict(frame[:0]) == []
    with pytest.raises(WhysoError, match="boat"):
        fitted.model_.predict(frame.assign(home="boat"))


def test_only_a_fitted_classifier_displays_as_its_model(fitted):
    assert "with parents" in fitted._repr_mimebundle_()["text/html"] == fitted.model_._repr_html_()
    assert "Classifier" in Classifier()._repr_html_()


@pytest.mark.parametrize("algorithm", ["cart", "logistic", "knn"])
def test_feature_importances_follow_the_columns_and_rank_them(algorithm):
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(400, 4)), columns=["id", "noise", "weak", "strong"]
    )
    classifier = Classifier(algorithm, spec={"columns": {"id": {"ignore": True}}})
    assert not hasattr(classifier, "feature_importances_")
    shares = classifier.fit(frame, frame.weak + 3 * frame.strong > 0).feature_importances_
    assert 0 == shares[0] <= shares[1] < shares[2] < shares[3]
    assert shares.sum() == approx(1)
    assert pickle.loads(pickle.dumps(classifier)).feature_importances_ == approx(shares)
    assert SelectFromModel(classifier, prefit=True).get_support()[3]
