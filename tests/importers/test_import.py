import os
import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.support.tables import loans, records_of
from whyso import load
from whyso.errors import InvalidInput, InvalidRecords
from whyso.importers import trees
from whyso.importers.conversion import convert
from whyso.inference.predictor import Predictor

NUMBERS, CATEGORIES = ["age", "income"], ["home", "purpose", "guarantor"]


def tree(depth=6):
    return DecisionTreeClassifier(max_depth=depth, random_state=0)


def pipeline(numbers, categories, estimator, **settings):
    parts = (make_pipeline(*numbers), NUMBERS), (make_pipeline(*categories), CATEGORIES)
    return make_pipeline(make_column_transformer(*parts, **settings), estimator)


def typical(estimator, **settings):
    return pipeline(
        [SimpleImputer(strategy="median"), StandardScaler()],
        [SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")],
        estimator,
        **settings,
    )


def fitted(model, table):
    return model.fit(table.iloc[:, :-1], table.iloc[:, -1])


def imported(model):
    built, card, _ = convert(model)
    return Predictor(built, card)


def assert_same_answers(model, table):
    results = imported(model).predict(records_of(table))
    inputs = table.iloc[:, :-1]
    assert [result["prediction"] for result in results] == list(map(str, model.predict(inputs)))
    if hasattr(model, "predict_proba"):
        shares = [[result["probabilities"][str(label)] for label in model.classes_] for result in results]
        np.testing.assert_allclose(shares, model.predict_proba(inputs), atol=1e-9)


PIPELINES = {
    "tree": lambda: typical(tree()),
    "logistic": lambda: typical(LogisticRegression()),
    "svm, sparse": lambda: typical(LinearSVC(), sparse_threshold=1),
    "indicators and a constant": lambda: pipeline(
        [SimpleImputer(add_indicator=True), MinMaxScaler()],
        [SimpleImputer(strategy="constant", fill_value="none"), OneHotEncoder(drop="first")],
        LogisticRegression(),
    ),
    "rare categories, as frames": lambda: pipeline(
        [RobustScaler(), SimpleImputer()],
        [OneHotEncoder(max_categories=3, drop="if_binary", sparse_output=False), StandardScaler()],
        LinearSVC(fit_intercept=False),
    ).set_output(transform="pandas"),
    "tree that routes nulls": lambda: pipeline(
        ["passthrough"], [OneHotEncoder()], tree(None), sparse_threshold=0
    ),
    "tree on indicators": lambda: pipeline(
        [SimpleImputer(add_indicator=True)], [OrdinalEncoder()], tree(None)
    ),
    "selector and remainder": lambda: make_pipeline(
        make_column_transformer(
            (OrdinalEncoder(), make_column_selector(dtype_exclude="number")), remainder="passthrough"
        ),
        tree(3),
    ),
    "dropped columns": lambda: make_pipeline(make_column_transformer((SimpleImputer(), [1])), tree(3)),
    "search": lambda: GridSearchCV(typical(tree()), {"decisiontreeclassifier__max_depth": [2]}, cv=2),
}


@pytest.mark.parametrize("case", PIPELINES)
def test_a_pipeline_makes_the_same_predictions_on_new_rows(case):
    assert_same_answers(fitted(PIPELINES[case](), loans(missing=0.1)), loans(400, seed=1, missing=0.15))


@pytest.mark.parametrize("estimator", [tree(4), LogisticRegression()])
@pytest.mark.parametrize("labels", [(2, 10, 33), (True, False, False)])
def test_categories_and_classes_need_not_be_text(estimator, labels):
    table = loans(missing=0)
    table["home"] = table.home.map({"own": 1, "rent": 2, "with parents": 10})
    table["guarantor"] = table.guarantor == "yes"
    table["decision"] = table.decision.map(dict(zip(["accept", "review", "refuse"], labels, strict=True)))
    assert_same_answers(fitted(pipeline([StandardScaler()], [OneHotEncoder()], estimator), table), table)


@pytest.mark.parametrize("scalers", [[], [StandardScaler()], [RobustScaler(), MinMaxScaler()]])
def test_a_threshold_is_exact_to_the_last_bit(scalers):
    model = make_pipeline(*scalers, tree()).fit([[0.1], [1.9], [3.0], [7.3]], list("aabb"))
    (condition,) = imported(model).explain([{"x0": 0}])[0]["explanation"]["paths"][0]["conditions"]
    edge = condition["value"]
    assert edge == pytest.approx(2.45)
    assert model.predict([[edge], [np.nextafter(edge, 9)]]).tolist() == ["a", "b"]


def test_a_tied_leaf_answers_as_the_original_does():
    table = pd.DataFrame({"x": [0, 0, 1, 1, 1], "y": list("abbbb")})
    assert_same_answers(fitted(tree(), table), table)


def test_a_single_leaf():
    table = pd.DataFrame({"x": [0, 0, 0], "y": list("abb")})
    assert_same_answers(fitted(tree(), table), table)


def test_a_regression_tree():
    table = loans(missing=0)
    table["decision"] = table.age * 2 + (table.home == "own") * 30
    model = fitted(typical(DecisionTreeRegressor(max_depth=4)), table)
    numbers = [result["prediction"] for result in imported(model).predict(records_of(table))]
    assert numbers == model.predict(table.iloc[:, :-1]).tolist()


def test_a_split_on_missing_values_becomes_is_missing():
    model = fitted(tree(), pd.DataFrame({"x": [1, 2, None, None], "y": list("aabb")}))
    assert imported(model).predict([{"x": None}])[0]["reason"] == "R1: IF x is missing THEN b"


def test_contributions_use_the_raw_columns_and_add_up_to_the_originals_scores():
    table = loans()
    model = fitted(typical(LogisticRegression()), table)
    unseen = table[:1].assign(home="boat")
    evidence = imported(model).explain(records_of(unseen))[0]["explanation"]
    assert {term["feature"] for term in evidence["terms"]} == {*NUMBERS, *CATEGORIES}
    assert list(evidence["scores"].values()) == pytest.approx(model.decision_function(unseen.iloc[:, :-1])[0])


def test_what_the_original_refuses_stays_refused():
    table = loans(missing=0)
    model = imported(fitted(pipeline([StandardScaler()], [OneHotEncoder()], LogisticRegression()), table))
    for change, message in [({"age": None}, "required"), ({"home": "boat"}, "no category")]:
        with pytest.raises(InvalidRecords, match=message):
            model.predict([records_of(table)[0] | change])


class Tweaked(StandardScaler):
    pass


@pytest.mark.parametrize(
    ("steps", "named"),
    [
        ([BaggingClassifier()], "BaggingClassifier"),
        ([PCA(), tree()], "PCA"),
        ([KNNImputer(), tree()], "KNNImputer"),
        ([Tweaked(), tree()], "Tweaked"),
        ([FunctionTransformer(np.sin), tree()], "FunctionTransformer"),
        ([FunctionTransformer(np.log), LinearSVC()], "logarithm before a LinearSVC"),
        ([MinMaxScaler(clip=True), LinearSVC()], "clip=True"),
        ([SimpleImputer(missing_values=-1), tree()], "missing_values=-1"),
        ([StandardScaler(), OneHotEncoder(), tree()], "follows a scaler"),
        ([make_column_transformer((OneHotEncoder(), [0]), ("passthrough", [0])), tree()], "'age' both"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(steps, named):
    with pytest.raises(InvalidInput, match=named):
        convert(fitted(make_pipeline(*steps), loans(40, missing=0)[[*NUMBERS, "decision"]]))


@pytest.mark.parametrize(
    ("thing", "message"),
    [
        (tree(), "not been fitted"),
        ({"model": 1}, "a dict"),
        (np.zeros(3), "ndarray"),
        (tree().fit([[0], [1]], [[0, 1], [1, 0]]), "several targets"),
    ],
)
def test_an_unusable_model_is_refused(thing, message):
    with pytest.raises(InvalidInput, match=message):
        convert(thing)


def test_the_check_catches_a_conversion_that_forgets_float32(monkeypatch):
    monkeypatch.setattr(trees, "single_precision", np.asarray)
    with pytest.raises(InvalidInput, match="differ on"):
        convert(fitted(typical(tree()), loans()))


@pytest.mark.parametrize("fault", ["loading", "running"])
def test_a_model_of_another_scikit_learn_is_refused_by_version(whyso, monkeypatch, fault):
    model = fitted(typical(tree(3)), loans())
    del model[0].transformers_
    with monkeypatch.context() as patch:
        patch.setattr("sklearn.base.__version__", "0.24.2")
        content = pickle.dumps(model)
    moved = content.replace(b"_column_transformer", b"_former_transformer")
    Path("old.pkl").write_bytes(moved if fault == "loading" else content)
    assert "scikit-learn 0.24.2 saved it" in whyso("import", "old.pkl", "--trust", fails=True).stderr


def test_the_command_saves_a_model_that_loads(whyso):
    table = loans()
    model = fitted(typical(tree(3)), table)
    joblib.dump(model, "loans.joblib", compress=3)
    done = whyso("import", "loans.joblib", "--trust", "--target", "decision")
    assert "agrees with the original" in done.stderr
    assert "income <= " in done.stdout
    results = load("models/loans/1.whyso").predict(records_of(table))
    assert [result["prediction"] for result in results] == model.predict(table.iloc[:, :-1]).tolist()


class CreatesAFolder:
    def __reduce__(self):
        return os.mkdir, ("mark",)


def test_without_trust_the_file_is_not_loaded(whyso):
    joblib.dump(CreatesAFolder(), "model.joblib")
    assert "--trust" in whyso("import", "model.joblib", fails=True).stderr
    assert os.listdir() == ["model.joblib"]


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b"\x80\x04\x95", b"cno_such_module\nThing\n."])
def test_a_file_that_does_not_load_is_refused(whyso, tmp_path, content):
    (tmp_path / "model.joblib").write_bytes(content)
    assert "cannot be loaded" in whyso("import", "model.joblib", "--trust", fails=True).stderr
