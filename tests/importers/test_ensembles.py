"""An imported ensemble gives the probabilities and the contributions of its own library."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    AdaBoostClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from tests.support import checker
from tests.support.ensembles import CATEGORIES, NUMBERS, encoded, fitted, imported, lgbm, numbered, typed, xgb
from tests.support.tables import records_of
from whyso.errors import InvalidInput, InvalidRecords
from whyso.importers.conversion import convert
from whyso.importers.ensembles import xgboost as xgboost_reader


def forest(kind=RandomForestClassifier, trees=6):
    return kind(trees, random_state=0)


def boosting(**settings):
    return GradientBoostingClassifier(n_estimators=6, random_state=0, **settings)


def histograms(**settings):
    return HistGradientBoostingClassifier(max_iter=6, min_samples_leaf=5, **settings)


def ordinal(estimator):
    return encoded(
        estimator, "passthrough", OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    )


def logged(function=np.log1p):
    return make_pipeline(FunctionTransformer(function), StandardScaler())


XGBOOST = {
    "native categories": xgb,
    "one-hot": lambda: encoded(xgb()),
    "sparse, where zero is null": lambda: encoded(xgb(), "passthrough", sparse_threshold=1),
    "missing=0": lambda: xgb(missing=0),
    "dart": lambda: xgb(booster="dart", rate_drop=0.3),
    "pruned": lambda: encoded(xgb(gamma=3, tree_method="exact", enable_categorical=False)),
    "forest": lambda: encoded(xgboost.XGBRFClassifier(n_estimators=4, n_jobs=1)),
    "logarithm": lambda: encoded(xgb(), logged()),
}
LIGHTGBM = {
    "native categories": lgbm,
    "one-hot": lambda: encoded(lgbm()),
    "ordinal": lambda: ordinal(lgbm(categorical_feature=[2, 3, 4])),
    "zero_as_missing": lambda: lgbm(zero_as_missing=True),
    "no nulls in training": lambda: lgbm(use_missing=False),
    "forest": lambda: lgbm(boosting_type="rf", subsample=0.7, subsample_freq=1),
    "sigmoid": lambda: lgbm(sigmoid=2.0),
}
SCIKIT_LEARN = {
    "random forest": lambda: encoded(forest()),
    "random forest with nulls": lambda: ordinal(forest()),
    "extra trees": lambda: encoded(forest(ExtraTreesClassifier)),
    "gradient boosting": lambda: encoded(boosting()),
    "histograms": lambda: encoded(histograms(), "passthrough"),
    "histograms with native categories": histograms,
    "histograms with ordinal categories": lambda: ordinal(histograms(categorical_features=[2, 4])),
}
pytestmark = pytest.mark.filterwarnings("ignore:.*(categorical_feature|valid feature names):UserWarning")


def cases(models, *with_three_classes):
    pairs = [*((case, 2) for case in models), *((case, 3) for case in with_three_classes)]
    return pytest.mark.parametrize(("case", "classes"), pairs)


def assert_same_answers(model, table, predictor=None):
    records, inputs = records_of(table), typed(table)
    results = (predictor or imported(model)).explain(records)
    for result, record in zip(results[:10], records, strict=False):
        checker.check(result, record)
    assert [result["prediction"] for result in results] == list(map(str, model.predict(inputs)))
    shares = [[result["probabilities"][str(label)] for label in model.classes_] for result in results]
    np.testing.assert_allclose(shares, model.predict_proba(inputs), rtol=0, atol=1e-5)
    return results


def assert_same_contributions(model, table, theirs_of):
    """`theirs_of` gives [row, class, column], with the base last. Of two classes a booster has one."""
    results, inputs = assert_same_answers(model, table), typed(table)
    names = sources = list(inputs)
    if isinstance(model, Pipeline):
        widths = map(len, getattr(model[0].transformers_[1][1], "categories_", ()))
        inputs, model = model[0].transform(inputs), model[-1]
        sources = names if inputs.shape[1] == len(names) else [*NUMBERS, *np.repeat(CATEGORIES, list(widths))]
    theirs = np.reshape(theirs_of(model, inputs), (len(table), -1, len(sources) + 1))
    by_name = pd.get_dummies(pd.Series([*sources, "base"]))[[*names, "base"]].to_numpy(float)
    ours = np.zeros((len(table), len(model.classes_), len(names) + 1))
    for row, result in enumerate(results):
        ours[row, :, -1] = list(result["explanation"]["base"].values())
        for term in result["explanation"]["terms"]:
            ours[row, :, names.index(term["feature"])] = list(term["scores"].values())
    ours = ours[:, 1:] - ours[:, :1] if theirs.shape[1] == 1 else ours
    np.testing.assert_allclose(ours, theirs @ by_name, rtol=0, atol=1e-5)


@cases(XGBOOST, "native categories", "dart")
def test_xgboost(case, classes):
    def theirs(model, inputs):
        table = xgboost.DMatrix(inputs, enable_categorical=True, missing=model.missing)
        return model.get_booster().predict(table, pred_contribs=True)

    model = fitted(XGBOOST[case](), numbered(classes=classes))
    assert_same_contributions(model, numbered(100, 1, classes), theirs)


@cases(LIGHTGBM, "native categories", "forest")
def test_lightgbm(case, classes):
    model = fitted(LIGHTGBM[case](), numbered(classes=classes))
    assert_same_contributions(
        model, numbered(100, 1, classes), lambda own, X: own.predict(X, pred_contrib=True)
    )


@cases(SCIKIT_LEARN, "random forest", "gradient boosting", "histograms")
def test_scikit_learn(case, classes):
    def theirs(model, inputs):
        explainer = pytest.importorskip("shap").TreeExplainer(model)
        terms = explainer.shap_values(inputs).reshape(*inputs.shape, -1).swapaxes(1, 2)
        return np.dstack([terms, np.broadcast_to(explainer.expected_value, terms.shape[:2])])

    model, table = fitted(SCIKIT_LEARN[case](), numbered(classes=classes)), numbered(100, 1, classes)
    # shap reads neither categorical splits nor gradient boosting of several classes.
    if "categories" in case or (case, classes) == ("gradient boosting", 3):
        assert_same_answers(model, table)
    else:
        assert_same_contributions(model, table, theirs)


def test_the_sparse_case_is_sparse_and_needs_bands():
    model = fitted(XGBOOST["sparse, where zero is null"](), numbered())
    assert sparse.issparse(model[0].transform(typed(numbered())))
    assert imported(model).fitted.bands.any()


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_early_stopping_keeps_the_trees_up_to_the_best_iteration(library):
    table, held = numbered(), numbered(60, 2)
    held_out = [(typed(held), held.decision)]
    if library == "xgboost":
        model = xgb(n_estimators=60, learning_rate=1, early_stopping_rounds=5)
        best = model.fit(typed(table), table.decision, eval_set=held_out, verbose=False).best_iteration + 1
    else:
        rows = lightgbm.Dataset(typed(table), table.decision)
        settings = {"objective": "binary", "learning_rate": 1, "verbose": -1, "early_stopping_round": 5}
        model = lightgbm.train(
            settings, rows, 60, [rows.create_valid(*held_out[0])], keep_training_booster=True
        )
        best = model.best_iteration
    assert len(imported(model).fitted.tree_classes) == best < 50


def test_an_unknown_category_goes_where_the_original_sends_it():
    table = numbered(100, 1).assign(purpose="boat")
    for model in lgbm(), histograms(), encoded(xgb()):
        assert_same_answers(fitted(model, numbered()), table)
    with pytest.raises(InvalidRecords, match="no category 'boat'"):
        imported(fitted(xgb(), numbered())).predict(records_of(table))


def test_a_forest_breaks_ties_as_the_original_does():
    table = numbered().replace({"decision": {0: 2, 1: 10}})
    results = assert_same_answers(fitted(encoded(forest(trees=2)), table), numbered(100, 1))
    assert {result["prediction"] for result in results if "warnings" in result} == {"2"}


def test_trees_without_a_split_give_the_same_answer_to_all():
    table = numbered()
    assert imported(fitted(xgb(gamma=1e9), table)).fitted.features == ()
    assert_same_answers(fitted(xgb(gamma=1e9), table), table)
    assert_same_answers(fitted(lgbm(min_child_samples=1000), table), table)


def sigmoid(model, **settings):
    return CalibratedClassifierCV(model, **{"cv": 2, "ensemble": False} | settings)


WRAPPED = {
    "fixed threshold": lambda: FixedThresholdClassifier(xgb(), threshold=0.2),
    "fixed threshold for the first class": lambda: FixedThresholdClassifier(
        lgbm(), threshold=0.9, pos_label=0
    ),
    "fixed threshold on a margin": lambda: encoded(
        FixedThresholdClassifier(boosting(), threshold=-0.8, response_method="decision_function")
    ),
    "fixed threshold on a tree": lambda: FixedThresholdClassifier(
        encoded(DecisionTreeClassifier(max_depth=3, random_state=0)), threshold=0.1
    ),
    "tuned threshold": lambda: TunedThresholdClassifierCV(histograms(), cv=2, thresholds=10),
    "tuned and calibrated": lambda: TunedThresholdClassifierCV(
        sigmoid(encoded(boosting())), cv=2, thresholds=10
    ),
    "calibrated": lambda: sigmoid(histograms()),
    "calibrated after fitting": lambda: sigmoid(FrozenEstimator(fitted(histograms(), numbered(seed=3)))),
    "calibrated forest": lambda: encoded(sigmoid(forest())),
    "calibrated SVM": lambda: encoded(sigmoid(LinearSVC())),
    "exponential loss": lambda: encoded(boosting(loss="exponential")),
    "logarithm before a tree": lambda: encoded(DecisionTreeClassifier(max_depth=5, random_state=0), logged()),
}


@pytest.mark.parametrize("case", WRAPPED)
def test_wrappers_and_steps(case):
    assert_same_answers(fitted(WRAPPED[case](), numbered()), numbered(100, 1))


def test_a_threshold_of_one_half_is_for_the_wrappers_own_positive_class():
    for given, positive in (None, "1"), (0, "0"):
        model = fitted(FixedThresholdClassifier(lgbm(), pos_label=given), numbered(100))
        assert imported(model).fitted.schema.target.positive == positive


def test_a_number_without_a_logarithm_is_refused():
    table = numbered().eval("income = income + 1")
    model = fitted(encoded(forest(), logged(np.log)), table)
    assert_same_answers(model, table)
    with pytest.raises(InvalidRecords, match="'income' takes numbers from 0 up"):
        imported(model).predict([records_of(table)[0] | {"income": -1}])


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (sigmoid(histograms(), method="isotonic"), "isotonic"),
        (sigmoid(histograms(), ensemble=True), "averages 2 folds"),
        (sigmoid(xgb()), "calibrates a probability"),
        (encoded(AdaBoostClassifier(n_estimators=2)), "AdaBoostClassifier"),
        (encoded(boosting(init=LogisticRegression())), "starts from a LogisticRegression"),
        (encoded(xgboost.XGBClassifier(booster="gblinear", n_estimators=2)), "gblinear"),
        (xgb(objective="binary:hinge"), "binary:hinge"),
        (encoded(xgboost.XGBRegressor(n_estimators=2)), "XGBRegressor"),
        (lgbm(linear_tree=True), "linear_tree"),
        (encoded(xgb(), FunctionTransformer(np.sqrt)), "FunctionTransformer other than np.log"),
        (encoded(xgb(), make_pipeline(StandardScaler(with_mean=False), logged())), "follows a scaler"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(model, named):
    with pytest.raises(InvalidInput, match=named):
        convert(fitted(model, numbered(100)))


@pytest.mark.parametrize("model", [xgb(), lgbm(), forest(), histograms(), sigmoid(forest())])
def test_an_unfitted_model_is_refused(model):
    with pytest.raises(InvalidInput, match="has not been fitted"):
        convert(model)


def test_categories_that_xgboost_mangles_are_refused():
    table = numbered().replace({"purpose": {"study": "école"}})
    with pytest.raises(InvalidInput, match="'purpose', which are not all ASCII"):
        convert(fitted(xgb(), table))


def test_the_check_catches_a_conversion_that_rounds_otherwise(monkeypatch):
    model = fitted(xgb(), numbered())
    monkeypatch.setattr(xgboost_reader, "single_precision", lambda inputs: inputs - 1e-5)
    with pytest.raises(InvalidInput, match="differ on"):
        convert(model)
