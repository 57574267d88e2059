"""Converts a loaded model, and verifies the result."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sklearn import ensemble
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from whyso.errors import InvalidInput, WhysoError, listed
from whyso.importers.checking import checked
from whyso.importers.columns import NativeCategories
from whyso.importers.ensembles import scikit_learn
from whyso.importers.ensembles.fitted import FileClassifier, Fitted
from whyso.importers.ensembles.importer import EnsembleImporter
from whyso.importers.lineage import unsupported
from whyso.importers.linear import LinearImporter
from whyso.importers.loading import brief, load, reader_of, version_advice
from whyso.importers.original import Original
from whyso.importers.trees import TreeImporter
from whyso.importers.wrappers import Parts, calibrated, taken_apart, thresholded
from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.store.card import Card
from whyso.training.estimator import Classifier

# By exact type, since a subclass may compute anything.
_IMPORTERS: dict[type, type[TreeImporter | LinearImporter]] = {
    DecisionTreeClassifier: TreeImporter,
    DecisionTreeRegressor: TreeImporter,
    LogisticRegression: LinearImporter,
    LogisticRegressionCV: LinearImporter,
    LinearSVC: LinearImporter,
}
_READERS: dict[type, Callable[[Any], Fitted]] = {
    ensemble.RandomForestClassifier: scikit_learn.read_forest,
    ensemble.ExtraTreesClassifier: scikit_learn.read_forest,
    ensemble.GradientBoostingClassifier: scikit_learn.read_boosting,
    ensemble.HistGradientBoostingClassifier: scikit_learn.read_histogram_boosting,
}
# These go by name, so that a library is imported only for its own models.
_BOOSTERS = ("xgboost.XGBClassifier", "xgboost.XGBRFClassifier", "lightgbm.LGBMClassifier")


class Imported(NamedTuple):
    converted: Model
    card: Card
    notes: list[str]


def import_file(path: Path, trust: bool, target: str | None = None, classes: Sequence[str] = ()) -> Imported:
    model, version = load(path, trust)
    if version is None:
        return convert(model, target, classes)
    try:
        imported = convert(model, target, classes)
    except InvalidInput as refusal:
        raise InvalidInput(f"{refusal}{version_advice(version)}") from None
    imported.notes.append(f"scikit-learn {version} saved this file; the check ran under another version.")
    return imported


def convert(model: Any, target: str | None = None, classes: Sequence[str] = ()) -> Imported:
    """`classes` names the labels of a model that only numbers them."""
    try:
        # The original warns about the unusual rows that probe it.
        with warnings.catch_warnings(action="ignore"):
            return _convert(taken_apart(_as_classifier(model)), target, classes)
    except WhysoError:
        raise
    except Exception as error:  # another library's model can raise anything
        raise InvalidInput(f"The original model does not run here ({brief(error)}).") from error


def _convert(parts: Parts, target: str | None, classes: Sequence[str]) -> Imported:
    estimator, name = parts.estimator, _name_of(parts.estimator)
    fitted = _trees_of(estimator, name)
    original = Original(parts, target, classes, fitted.native if fitted else NativeCategories())
    importer = EnsembleImporter(original, fitted) if fitted else _IMPORTERS[type(estimator)](original)
    model = calibrated(importer.model(), parts, original.class_order)
    candidates = thresholded(model, parts, original.class_order)
    model, count = checked(candidates, original, importer.probes(), name.partition(".")[2])
    notes = [f"It agrees with the original on all {count:,} test records.", *_differences(model, original)]
    if fitted and (coded := original.coded_features()):
        notes.append(f"The model holds no names for the categories of {listed(coded)}, so send their codes.")
    if not classes and isinstance(estimator, FileClassifier):
        notes.append(f"Its classes are {listed(model.schema.target.classes)}; --classes can name them.")
    return Imported(model, Card(name), notes)


def _as_classifier(model: Any) -> Any:
    """A booster may be pickled without its scikit-learn wrapper."""
    library = type(model).__module__.partition(".")[0]
    bare = library in ("xgboost", "lightgbm") and type(model).__name__ == "Booster"
    return reader_of(library).BoosterFile(model) if bare else model


def _name_of(estimator: Any) -> str:
    kind = type(estimator.booster if isinstance(estimator, FileClassifier) else estimator)
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}"


def _trees_of(estimator: Any, name: str) -> Fitted | None:
    """None for a model that is no ensemble."""
    kind, library = type(estimator), name.partition(".")[0]
    if not isinstance(estimator, FileClassifier):
        _check_supported(estimator, name)
    if kind in _IMPORTERS:
        return None
    read: Callable[[Any], Fitted] = _READERS.get(kind) or reader_of(library).read
    return read(estimator)


def _check_supported(estimator: Any, name: str) -> None:
    kind = type(estimator)
    if isinstance(estimator, Classifier):
        raise InvalidInput(
            "This is whyso's own Classifier; in Python, its model_.save(FILE) writes the file."
        )
    if kind not in _IMPORTERS and kind not in _READERS and name not in _BOOSTERS:
        names = [
            *(own.__name__ for own in (*_IMPORTERS, *_READERS)),
            *(own.partition(".")[2] for own in _BOOSTERS),
        ]
        raise unsupported(f"a {kind.__name__}", f"it imports {', '.join(names)}")
    if not hasattr(estimator, "n_features_in_"):
        raise InvalidInput(f"This {kind.__name__} has not been fitted.")
    if getattr(estimator, "n_outputs_", 1) > 1:
        raise unsupported(f"a {kind.__name__} with several targets")


def _differences(converted: Model, original: Original) -> Iterator[str]:
    before, after, target = original.schema.features, converted.schema.features, converted.schema.target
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
    if logged := [feature.name for feature in after if feature.min is not None]:
        yield f"It refuses a number that has no logarithm in {listed(logged)}."
    if target.threshold is not None:
        yield f"It keeps the original's threshold. {target.decision_rule}"
    if not hasattr(original.model, "predict_proba") and isinstance(original.estimator, LinearSVC):
        yield "LinearSVC has no probabilities; whyso's are the softmax of its scores, and not calibrated."
