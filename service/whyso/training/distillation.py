"""Rules that imitate a model: they are learned from its answers instead of from true labels."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from msgspec import structs

from whyso.errors import InvalidInput
from whyso.evaluation.cross_validation import cross_validate
from whyso.models.base import Model
from whyso.schema import Batch, Feature, Floats, Schema
from whyso.store.card import Card
from whyso.tables.datasets.dataset import Dataset
from whyso.tables.datasets.profiles import with_profiles
from whyso.tables.limits import check_categories
from whyso.training.recipe import Recipe

RULE_LEARNERS = ("ripper", "c45rules", "cn2", "covering", "oner")
FOLDS = 5


def distill(recipe: Recipe, answered: Dataset) -> tuple[Model, Card]:
    """The rules from all rows. Fidelity is how often rules learned without a row give the model's answer."""
    fidelity = cross_validate(recipe, answered, FOLDS)
    return recipe.fit(answered), structs.replace(recipe.card(answered), scores={"fidelity": fidelity})


def answered_by(teacher: Model, batches: Iterable[Batch]) -> Dataset:
    """What the teacher reads or computes, labelled with its answers. Its other columns may be sent."""
    schema = teacher.schema
    needed = (*teacher.encoder.needed, *teacher.encoder.computed)
    if schema.target.numeric:
        raise InvalidInput("This model predicts numbers, and a rule list can only imitate classes.")
    codes = {position: dict(schema.features[position].vocabulary.exact) for position in needed}
    parts = [(_rows(teacher.derive(batch), codes), teacher.predict(batch.rows)) for batch in batches]
    if sum(len(labels) for _, labels in parts) < FOLDS:
        raise InvalidInput(f"Distilling needs at least {FOLDS} rows, so that some can be held out.")
    rows, labels = map(np.concatenate, zip(*parts, strict=True))
    features = tuple(_closed(schema.features[position], codes[position]) for position in needed)
    unread = (feature.name for position, feature in enumerate(schema.inputs) if position not in codes)
    # The answers already reflect the teacher's threshold.
    keeps_positive = schema.target.threshold is None or any(feature.code for feature in features)
    target = replace(
        schema.target, positive=schema.target.positive if keeps_positive else None, threshold=None
    )
    student = Schema(features, target, (*unread, *schema.other_columns))
    return Dataset.of(with_profiles(student, rows), rows, labels)


def _rows(batch: Batch, codes: dict[int, dict[str, int]]) -> Floats:
    """Adds to `codes` the categories that an open feature took, since a learner must be able to name them."""
    rows = batch.rows.copy()
    for (row, position), text in batch.unlisted.items():
        rows[row, position] = codes[position].setdefault(text, len(codes[position]))
    return rows[:, list(codes)]


def _closed(feature: Feature, codes: dict[str, int]) -> Feature:
    check_categories(feature.name, len(codes))
    if feature.monotone:  # No rule learner honours it, and a number's reason is true only under it.
        feature = replace(feature, monotone=None, code=None, reason=None)
    return replace(feature, values=tuple(codes), open=False, profile=None)
