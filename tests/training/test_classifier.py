import joblib
import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.support.tables import loans, records_of
from whyso import Classifier, WhysoError, load

TABLE = loans(150)
X, y = TABLE.drop(columns="decision"), TABLE.decision


def test_a_grid_search_over_a_pipeline_can_be_dumped_and_loaded(tmp_path):
    pipeline = make_pipeline(FunctionTransformer(), Classifier("knn"))
    grid = {"classifier__options": [{"k": 1}, {"k": 9}]}
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, y)
    joblib.dump(search, tmp_path / "search.joblib")
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert (joblib.load(tmp_path / "search.joblib").predict_proba(X) == search.predict_proba(X)).all()


def test_a_saved_model_explains_as_the_estimator_does(tmp_path):
    classifier = Classifier("naive-bayes").fit(X, y)
    classifier.model_.save(tmp_path / "loans.whyso")
    assert load(tmp_path / "loans.whyso").explain(records_of(TABLE)) == classifier.explain(X)


@pytest.mark.parametrize("labels", [[2, 10, 10], [True, False, False], [1.0, 2.0, 2.0], ["b", "a", "a"]])
def test_labels_keep_their_type_and_probabilities_follow_classes(labels):
    rows = [[0], [1], [2]]
    classifier = Classifier("rote").fit(rows, labels)
    predictions = classifier.predict(rows).tolist()
    assert [(label, type(label)) for label in predictions] == [(label, type(label)) for label in labels]
    assert classifier.classes_[classifier.predict_proba(rows).argmax(axis=1)].tolist() == labels


def test_columns_bind_by_name_and_values_by_text():
    classifier = Classifier("perceptron").fit(X, y)
    changed = X[X.columns[::-1]].astype({"home": "category", "age": "Int64"}).assign(note="ignored")
    assert classifier.predict_proba(changed) == approx(classifier.predict_proba(X))


def test_category_text_and_boolean_columns_are_nominal():
    frame = pd.DataFrame(
        {"zip": pd.Categorical([1, 2]), "name": ["a", "b"], "flag": [True, False], "n": [1, 2]}
    )
    (result, _) = Classifier("perceptron").fit(frame, [0, 1]).explain(frame)
    assert [term["observed"] for term in result["explanation"]["terms"]] == ["1", "a", "True", 1]


def test_an_unseen_category_counts_as_missing_unless_it_is_to_be_an_error():
    classifier = Classifier("naive-bayes").fit(X, y)
    with pytest.warns(UserWarning, match="150 in 'home'"):
        shares = classifier.predict_proba(X.assign(home="boat"))
    assert shares == approx(classifier.predict_proba(X.assign(home=None)))
    with pytest.raises(WhysoError, match="home"):
        classifier.set_params(unseen="error").predict(X.assign(home="boat"))


def test_a_threshold_moves_the_labels():
    classifier = Classifier("naive-bayes", positive=True, threshold=0.1).fit(X, y == "refuse")
    assert (classifier.predict(X) == (classifier.predict_proba(X)[:, 1] >= 0.1)).all()


@pytest.mark.parametrize(
    ("classifier", "frame", "labels", "complaint"),
    [
        (Classifier("svn"), X, y, "svm"),
        (Classifier("svm", {"c": 1}), X, y, "no option 'c'"),
        (Classifier("cart-regression"), X, y, "predicts numbers"),
        (Classifier("knn"), X.assign(age=np.inf), y, "'age' is infinite"),
        (Classifier("knn"), X.assign(day=pd.Timestamp("2020-01-01")), y, "'day'"),
        (Classifier("knn"), X, y.mask(y.index == 4), "label of row 4"),
        (Classifier("knn"), X, y.astype(object).mask(y.index == 4, 0), "mix numbers and text"),
        (Classifier("knn"), X, y[1:], "150 rows but 149 labels"),
    ],
)
def test_bad_input_is_refused_by_name(classifier, frame, labels, complaint):
    with pytest.raises(WhysoError, match=complaint):
        classifier.fit(frame, labels)


def test_bands_from_pandas_are_categories():
    bands = pd.cut(pd.Series([5, 15, 25, 35]), [0, 20, 40])
    frame = pd.DataFrame({"age": bands})
    classifier = Classifier("id3").fit(frame, bands)
    assert "(20, 40]" in classifier.explain(frame)[3]["reason"]
    assert classifier.predict(frame).tolist() == bands.tolist()
    assert classifier.model_.explain(frame) == classifier.explain(frame)


def test_the_estimator_says_why_not_as_its_model_does():
    classifier, asked = Classifier("c45").fit(X, y), {"minimal": True, "counterfactual": {"fixed": ["age"]}}
    results = classifier.explain(X[:5], **asked)
    assert {"minimal_reason", "counterfactual"} <= results[0].keys()
    assert results == classifier.model_.explain(records_of(TABLE)[:5], **asked)


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("charges", [" ", *(f"{n / 10}" for n in range(149))], r"as text \(one cell is ' '\).*pd.to_numeric"),
        ("charges", [*range(149), "unknown"], "as text.*'unknown'"),
        ("rate", [f"{n % 40}%" for n in range(150)], "remove its signs"),
        ("customer", [f"C-{n}" for n in range(150)], r"identifier.*drop\(columns='customer'\)"),
        ("customerID", range(150), "identifier"),
        ("joined", [f"2024-01-{n % 28 + 1:02}" for n in range(150)], "dates"),
    ],
)
def test_a_column_that_the_command_line_would_read_otherwise_gets_a_warning(name, values, words):
    frame = X.assign(**{name: values})
    with pytest.warns(UserWarning, match=f"'{name}'.*{words}") as caught:
        model = Classifier("oner").fit(frame, y).model_.fitted
    assert [warning.filename for warning in caught] == [__file__]
    assert model.schema.features[-1].numeric == (name == "customerID")
    # Warnings fail tests, so these show that a type chosen on purpose gets none.
    Classifier("oner").fit(frame.astype({name: "category"}), y)
    Classifier("oner", spec={"columns": {name: {"ignore": True}}}).fit(frame, y)
