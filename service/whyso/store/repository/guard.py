"""What a new version would do to those who call the present one: what breaks, and what deserves a warning."""

from collections.abc import Iterator

from whyso.errors import listed, shown
from whyso.models.base import Model
from whyso.schema import Feature, Json, spellings, warning
from whyso.store.card import Card, Scores
from whyso.store.repository.stored_model import StoredModel

# A score is clearly worse if it falls by two standard errors, and by this much at least.
_LEAST_DROP = 0.01
_LEAST_RISE_OF_ERROR = 0.1
_METHODS = {"cross_validation": "cross-validated", "test": "from a test file"}


def breaks(current: Model, successor: Model) -> Iterator[tuple[str | None, str]]:
    """The ways in which a request that works today would fail, or get an answer of another kind."""
    old, new = current.schema, successor.schema
    if old.target.classes != new.target.classes:
        before, after = (listed(schema.target.classes) or "numbers" for schema in (old, new))
        yield None, f"the classes change from {before} to {after}"
    checked_today = {new.own_name(feature.name): feature for feature in _checked(current)}
    for feature in _checked(successor):
        for problem in _narrowings(checked_today.get(feature.name), feature):
            yield feature.name, f"{shown(feature.name)} {problem}"
    # A record may carry any column of the training table, even one that the model does not read.
    for column in sorted(old.known_columns):
        if new.own_name(column) not in new.known_columns:
            yield column, f"{shown(column)} is no longer a known column"


def _checked(model: Model) -> list[Feature]:
    """The features whose values can get a record refused."""
    return [*model.encoder.features, *(model.schema.features[place] for place in model.encoder.computed)]


def _narrowings(today: Feature | None, feature: Feature) -> Iterator[str]:
    if today is None or today.expression != feature.expression:
        if not feature.derived:
            yield "is newly needed"
            return
        today = Feature(feature.name, feature.kind)
    if today.kind != feature.kind:
        yield f"changes from {today.kind} to {feature.kind}"
        return
    if feature.required and not today.required:
        yield "no longer takes null"
    if feature.bounds[0] > today.bounds[0] or feature.bounds[1] < today.bounds[1]:
        yield f"now takes only numbers {feature.bounds_text}"
    if lost := [spellings(own)[0] for own in today.sentinels.values if own not in feature.sentinels]:
        yield f"no longer takes {listed(lost)} as missing"
    if feature.required and (
        null := [spellings(own)[0] for own in feature.sentinels.values if own not in today.sentinels]
    ):
        yield f"is required, and now counts {listed(null)} as null"
    if not feature.takes_unseen:
        if today.takes_unseen:
            yield "no longer takes unknown categories"
        unknown = (value for value in today.values if feature.vocabulary.find(value) is None)
        if lost := [value for value in unknown if value not in feature.sentinels]:
            yield f"no longer takes the {'category' if len(lost) == 1 else 'categories'} {listed(lost)}"


def warnings(current: StoredModel | None, successor: StoredModel) -> Iterator[Json]:
    label, scores = successor.label, list(_held_out(successor.card).values())
    if not successor.model.used:
        yield warning("constant", None, f"{label} is a constant: it uses no column.")
    elif len(answered := _classes_answered(scores[0]) if scores else []) == 1:
        yield warning("constant", None, f"{label} answered {shown(answered[0])} for every held-out row.")
    if current is None:
        return
    yield from _worse_scores(current, successor)
    before, after = ([own.name for own in stored.model.schema.inputs] for stored in (current, successor))
    if before != after and sorted(before) == sorted(after):
        message = f"{label} has its columns in another order, so callers who send /v2 a matrix must follow."
        yield warning("column_order", None, message)


def _held_out(card: Card) -> dict[str, Scores]:
    return {method: card.scores[method] for method in _METHODS if method in card.scores}


def _classes_answered(scores: Scores) -> list[str]:
    columns = zip(*scores.confusion, strict=True)
    return [name for name, column in zip(scores.classes, columns, strict=True) if any(column)]


def _worse_scores(current: StoredModel, successor: StoredModel) -> Iterator[Json]:
    old, new = _held_out(current.card), _held_out(successor.card)
    if not (old and new):
        return
    was, now = ("test", "test") if "test" in old.keys() & new.keys() else (next(iter(old)), next(iter(new)))
    if drops := "; ".join(_drops(old[was], new[now])):
        message = f"{successor.label} has clearly worse recorded scores than {current.label}: {drops}."
        if was != now:  # An imported model's test file is often the one that it was fitted to.
            message += f" They may not compare: the first are {_METHODS[now]}, the second {_METHODS[was]}."
        yield warning("worse_scores", None, message)


def _drops(old: Scores, new: Scores) -> Iterator[str]:
    rows = max(min(old.rows, new.rows), 1)
    # Accuracy moves with the cut-off, which is a choice, so it counts only where there is no AUC.
    if old.auc is not None and new.auc is not None:
        if old.auc - new.auc > max(_LEAST_DROP, 2 * old.auc_error, 2 * new.auc_error):
            yield f"AUC {new.auc:.3f} against {old.auc:.3f}"
    elif new.accuracy is not None and (old.accuracy or 0) - new.accuracy > max(_LEAST_DROP, rows**-0.5):
        yield f"accuracy {new.accuracy:.3f} against {old.accuracy:.3f}"
    for name, before, after in ("log loss", old.log_loss, new.log_loss), ("RMSE", old.rmse, new.rmse):
        if before and after and after / before - 1 > max(_LEAST_RISE_OF_ERROR, 2 * rows**-0.5):
            yield f"{name} {after:.4g} against {before:.4g}"
