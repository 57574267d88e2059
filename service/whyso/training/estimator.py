"""Any of whyso's classifiers as a scikit-learn estimator."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import assert_all_finite, check_random_state, estimator_html_repr
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from whyso.errors import InvalidInput, shown
from whyso.evaluation.importance import drawn_rows, importances, percentiles
from whyso.inference import DecisionOptions, Decisions, Pipeline
from whyso.inference.predictor import Predictor
from whyso.schema import Floats, Json, NotGiven, UnseenChoice, spellings
from whyso.schema.batch import unseen_notices
from whyso.schema.spec import Spec, SpecSource
from whyso.tables.datasets.dataset import Dataset
from whyso.tables.datasets.frame_warnings import typing_warnings
from whyso.tables.datasets.frames import column_names, columns_of, dataset_of
from whyso.training.learners import LEARNERS
from whyso.training.recipe import Recipe

_WEAK = {name for name, learner in LEARNERS.items() if learner.weak}
_BINARY = {name for name, learner in LEARNERS.items() if learner.binary}


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learns from a DataFrame as it is: text and boolean columns are categorical too, and NaN is unknown.

    `options` are the learner's own. `spec` describes the columns: a TOML file's path, or the same as a dict.
    `positive` is the class whose risk is ranked, by default the rarer of two; with `threshold`, the model
    answers it from that probability up. `unseen` says whether a new category counts as "missing", as "other"
    than the known ones, or is an "error"; by default the spec says, or else it is missing. After `fit`,
    `model_` is the model, which can be printed and saved.
    """

    spec: SpecSource | None = None  # Pickles from release 0.1 have none of their own.

    def __init__(
        self,
        algorithm: str = "auto",
        options: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        *,
        positive: object = None,
        threshold: float | None = None,
        unseen: UnseenChoice | None = None,
        spec: SpecSource | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.options = options
        self.random_state = random_state
        self.positive = positive
        self.threshold = threshold
        self.unseen = unseen
        self.spec = spec

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        recipe = Recipe.of(self.algorithm, self.options, self._seed())
        if recipe.learner.regression:
            raise InvalidInput(
                f"{self.algorithm} predicts numbers, not classes; train it with `whyso train`."
            )
        labels, frame, spec = _labels(y), self._frame(X, fitting=True), Spec.of(self.spec)
        spec = spec.for_columns(column_names(frame))
        for message in typing_warnings(frame, spec):
            warnings.warn(message, stacklevel=2)
        data = dataset_of(
            frame,
            y if isinstance(y, pd.Series) else pd.Series(labels, name=getattr(y, "name", None)),
            None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64),
            positive=None if self.positive is None else _text(self.positive),
            threshold=None if self.threshold is None else float(self.threshold),
            spec=spec,
        )
        classes = np.sort(pd.unique(labels))
        if recipe.learner.needs_positive:
            data = _with_tie_broken(data, classes)
        self.model_, self.classes_ = Predictor(recipe.fit(data), recipe.card(data)), classes
        # The model sorts its classes as text, and lacks any class whose rows all weigh nothing.
        places = {_text(label): place for place, label in enumerate(self.classes_)}
        self._class_places = np.array([places[text] for text in self.model_.classes])
        self._percentiles = percentiles(self.model_.fitted, data.rows)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        predictions = self._decide(X).answers.predictions
        labels: NDArray[Any] = self.classes_[self._class_places[predictions]]
        return labels

    def predict_proba(self, X: Any) -> Floats:
        answers = self._decide(X).answers
        probabilities = np.zeros((len(answers.batch), len(self.classes_)))
        probabilities[:, self._class_places] = answers.probabilities
        return probabilities

    def explain(
        self, X: Any, *, minimal: bool = False, counterfactual: Mapping[str, Any] | bool | None = None
    ) -> list[Json]:
        """One result per row, as HTTP returns it. The keywords are those of `model_.explain`."""
        return self._decide(X, explain=True, minimal=minimal, counterfactual=counterfactual).results()

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of how far the probabilities move when it is shuffled. An unused one has 0."""
        check_is_fitted(self, "_percentiles")
        model = self.model_.fitted
        shares = importances(model, drawn_rows(model, self._percentiles))
        return np.array([shares.get(name, 0.0) for name in self._column_names()])

    def _repr_html_(self) -> str:
        return self.model_._repr_html_() if hasattr(self, "model_") else str(estimator_html_repr(self))

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.classifier_tags.poor_score = str(self.algorithm) in _WEAK
        tags.classifier_tags.multi_class = str(self.algorithm) not in _BINARY
        return tags

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral) and 0 <= int(self.random_state) < 2**32:
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _frame(self, X: Any, *, fitting: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and (fitting or hasattr(self, "feature_names_in_")):
            if fitting:
                self.feature_names_in_ = np.array(column_names(X), dtype=object)
                self.n_features_in_ = X.shape[1]
            return X
        if isinstance(X, list):
            X = np.array(X, dtype=object)  # Else NumPy would turn the numbers of a mixed table into text.
        array = validate_data(self, X, reset=fitting, dtype=None, ensure_all_finite=False)
        return pd.DataFrame(array, columns=self._column_names())

    def _column_names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", (f"x{place}" for place in range(self.n_features_in_))))

    def _decide(self, X: Any, *, explain: bool = False, **asked: object) -> Decisions:
        check_is_fitted(self, "model_")
        unseen = NotGiven.MISSING if self.unseen is None else self.unseen
        options = DecisionOptions.from_json({"unseen": unseen, **asked}, explain=explain)
        model, frame = self.model_.fitted, self._frame(X, fitting=False)
        decisions = Pipeline(model, options).run(columns_of(frame, model.encoder.features), len(frame))
        for notice in unseen_notices(
            decisions.inputs.warning_counts("unseen_category"), model.schema, unseen
        ):
            warnings.warn(notice, stacklevel=3)
        return decisions


def _labels(y: Any) -> NDArray[Any]:
    if y is None:
        raise InvalidInput("Classifier requires y to be passed, but the target y is None.")
    labels: NDArray[Any] = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
    if labels.dtype.kind == "f":
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
    if labels.dtype == object and infer_dtype(labels, skipna=True) == "mixed-integer":
        raise InvalidInput("The labels mix numbers and text; give y one type, as with y.astype(str).")
    return labels


def _with_tie_broken(data: Dataset, classes: NDArray[Any]) -> Dataset:
    """An estimator must fit two equally common classes. In scikit-learn, the later one is the positive."""
    target = data.schema.target
    if data.class_count != 2 or target.positive_index is not None:
        return data
    later = [text for text in map(_text, classes) if text in target.classes][-1]
    message = f"Neither class is the rarer, so {shown(later)} is the positive one; choose with positive=."
    warnings.warn(message, stacklevel=3)
    return replace(data, schema=replace(data.schema, target=target.with_positive(later)))


def _text(label: object) -> str:
    return next(iter(spellings(label)), str(label))
