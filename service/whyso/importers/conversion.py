"""Loads a joblib file, converts its model and verifies the result."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import sklearn
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from whyso.errors import InvalidInput, WhysoError, listed
from whyso.importers.checking import check
from whyso.importers.lineage import steps_of, unsupported
from whyso.importers.linear import LinearImporter
from whyso.importers.original import Original
from whyso.importers.trees import TreeImporter
from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.store.card import Card
from whyso.training.estimator import Classifier

_IMPORTERS: dict[type, type[TreeImporter | LinearImporter]] = {
    DecisionTreeClassifier: TreeImporter,
    DecisionTreeRegressor: TreeImporter,
    LogisticRegression: LinearImporter,
    LogisticRegressionCV: LinearImporter,
    LinearSVC: LinearImporter,
}
_STORED_VERSION = re.compile(rb"_sklearn_version.{1,10}?(\d\.\d+(\.\d+)?)", re.DOTALL)


class Imported(NamedTuple):
    converted: Model
    card: Card
    notes: list[str]


def import_file(path: Path, target: str | None = None) -> Imported:
    """Unpickles the file, which runs any code in it."""
    with path.open("rb") as file, warnings.catch_warnings(record=True, action="always") as caught:
        try:
            model = joblib.load(file)
        except Exception as error:  # unpickling can raise anything
            failure = f"{path} cannot be loaded as a joblib file ({_brief(error)})."
            raise InvalidInput(failure + _version_advice(_saved_by(path, caught))) from None
    version = _saved_by(path, caught)
    if version in (None, sklearn.__version__):
        return convert(model, target)
    try:
        imported = convert(model, target)
    except InvalidInput as refusal:
        raise InvalidInput(f"{refusal}{_version_advice(version)}") from None
    imported.notes.append(f"scikit-learn {version} saved this file; the check ran under another version.")
    return imported


def _saved_by(path: Path, caught: list[warnings.WarningMessage]) -> str | None:
    """The version of scikit-learn. Loading can fail before it warns, but only compression hides the text."""
    for found in caught:
        if isinstance(found.message, InconsistentVersionWarning):
            return str(found.message.original_sklearn_version)
    stored = _STORED_VERSION.search(path.read_bytes())
    return stored[1].decode() if stored else None


def _version_advice(version: str | None) -> str:
    if version == sklearn.__version__:
        return ""
    saver = f"scikit-learn {version} saved it" if version else "Another scikit-learn may have saved it"
    return f" {saver}, and this is {sklearn.__version__}: import it under that version, or fit it again here."


def convert(model: Any, target: str | None = None) -> Imported:
    if type(model) in (GridSearchCV, RandomizedSearchCV):
        model = getattr(model, "best_estimator_", model)
    kind = _kind(model)
    try:
        # The original warns about the unusual rows that probe it.
        with warnings.catch_warnings(action="ignore"):
            original = Original(model, target)
            importer = _IMPORTERS[kind](original)
            converted = importer.model()
            checked = check(converted, original, importer.probes())
    except WhysoError:
        raise
    except (ValueError, TypeError, AttributeError) as error:
        raise InvalidInput(f"The original model does not run here ({_brief(error)}).") from error
    agreement = f"It agrees with the original on all {checked:,} test records."
    notes = [agreement, *_differences(converted, original)]
    return Imported(converted, Card(f"sklearn.{kind.__name__}"), notes)


def _kind(model: Any) -> type:
    steps = list(steps_of(model)) if hasattr(model, "fit") else []
    estimator = steps[-1] if steps else model
    kind = type(estimator)
    if isinstance(estimator, Classifier):
        raise InvalidInput(
            "This is whyso's own Classifier; in Python, its model_.save(FILE) writes the file."
        )
    if kind not in _IMPORTERS:
        supported = ", ".join(known.__name__ for known in _IMPORTERS)
        raise unsupported(f"a {kind.__name__}", f"it imports {supported}")
    if not (hasattr(estimator, "tree_") or hasattr(estimator, "coef_")):
        raise InvalidInput(f"This {kind.__name__} has not been fitted.")
    if getattr(estimator, "n_outputs_", 1) > 1:
        raise unsupported(f"a {kind.__name__} with several targets")
    return kind


def _differences(converted: Model, original: Original) -> Iterator[str]:
    before, after = original.schema.features, converted.schema.features
    if not original.named:
        yield "It was fitted without column names, so its features are named x0, x1 and so on, by position."
    if isinstance(converted, RuleList):
        yield "The tree asks whether values are missing, so it became a rule list with one rule per leaf."
    if closed := [before[p].name for p in converted.used if before[p].open and not after[p].open]:
        yield (
            f"The original takes any category in {listed(closed)}; "
            "whyso refuses an unknown one, or counts it as missing."
        )
    if required := [feature.name for feature in after if feature.required]:
        yield f"Like the original, it refuses a null in {listed(required)}."
    if isinstance(original.estimator, LinearSVC):
        yield "LinearSVC has no probabilities; whyso's are the softmax of its scores, and not calibrated."


def _brief(error: Exception) -> str:
    first_line = str(error).partition("\n")[0][:200]
    return f"{type(error).__name__}: {first_line}".rstrip(": .")
