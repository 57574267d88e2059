"""Readable imitations of a model: rules learn from its answers, and a scorecard from its probabilities."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from msgspec import structs

from whyso.errors import InvalidInput
from whyso.evaluation.cross_validation import cross_validate, out_of_fold_scores, run_fold
from whyso.evaluation.folds import Fold, validation_folds
from whyso.execution.parallel import run_all
from whyso.models.base import Model
from whyso.schema import Batch, Feature, Floats, Ints, Schema
from whyso.store.card import Card, Scores
from whyso.tables.datasets.dataset import Dataset, FoldColumn
from whyso.tables.datasets.profiles import with_profiles
from whyso.tables.limits import check_categories
from whyso.training.recipe import Recipe

STUDENTS = ("ripper", "c45rules", "cn2", "covering", "oner", "scorecard")
FOLDS = 5


def distill(recipe: Recipe, teacher: Model, batches: Iterable[Batch]) -> tuple[Model, Card]:
    """Fidelity is how often a student that was fitted without a row gives the teacher's answer."""
    as_card = recipe.name == "scorecard"
    answered, probabilities = _answered_by(teacher, batches, as_card)
    if as_card:
        student, fidelity = _from_probabilities(recipe, answered, probabilities)
    else:
        student, fidelity = recipe.fit(answered), cross_validate(recipe, answered, FOLDS)
    return student, structs.replace(recipe.card(answered), scores={"fidelity": fidelity})


def _from_probabilities(recipe: Recipe, answered: Dataset, probabilities: Floats) -> tuple[Model, Scores]:
    """Each row counts in each class by its probability. Answers alone would make the card far too sure."""
    rows, labels = probabilities.nonzero()
    soft = Dataset.of(answered.schema, answered.rows[rows], labels, probabilities[rows, labels])
    student = recipe.fit(replace(soft, group=FoldColumn("row", rows, ())))
    # The folds fit on those copies, and are scored on the answered rows, which follow them.
    origins = np.append(rows, np.arange(len(answered)))
    both = Dataset.of(
        replace(answered.schema, target=student.schema.target),
        answered.rows[origins],
        np.append(labels, answered.labels),
        np.append(soft.weights, answered.weights),
    )
    both, is_copy = replace(both, group=FoldColumn("row", origins, ())), np.arange(len(both)) < len(soft)
    folds = (
        Fold(own.fitted[origins] & is_copy, own.held[origins] & ~is_copy)
        for own in validation_folds(answered, FOLDS, recipe.seed)
    )
    results = run_all(run_fold, [(recipe, both, fold) for fold in folds], "Cross-validating")
    # Against answers, the log loss of a faithful card can be worse than a constant's.
    return student, structs.replace(
        out_of_fold_scores(answered.schema.target.classes, results), log_loss=None
    )


def _answered_by(teacher: Model, batches: Iterable[Batch], as_card: bool) -> tuple[Dataset, Floats]:
    """What the teacher reads or computes, labelled with its answers. Its other columns may be sent."""
    schema = teacher.schema
    needed = (*teacher.encoder.needed, *teacher.encoder.computed)
    if schema.target.numeric:
        raise InvalidInput("This model predicts numbers, and rules or a scorecard can only imitate classes.")
    codes = {position: dict(schema.features[position].vocabulary.exact) for position in needed}
    parts = [_answers(teacher, teacher.derive(batch), codes) for batch in batches]
    if sum(len(part[0]) for part in parts) < FOLDS:
        raise InvalidInput(f"Distilling needs at least {FOLDS} rows, so that some can be held out.")
    rows, labels, probabilities = map(np.concatenate, zip(*parts, strict=True))
    features = tuple(_closed(schema.features[position], codes[position], as_card) for position in needed)
    unread = (feature.name for position, feature in enumerate(schema.inputs) if position not in codes)
    # The answers, from which rules are learned, already reflect the teacher's threshold.
    keeps_positive = schema.target.threshold is None or any(feature.code for feature in features)
    target = replace(
        schema.target, positive=schema.target.positive if keeps_positive else None, threshold=None
    )
    student = Schema(features, schema.target if as_card else target, (*unread, *schema.other_columns))
    return Dataset.of(with_profiles(student, rows), rows, labels), probabilities


def _answers(teacher: Model, batch: Batch, codes: dict[int, dict[str, int]]) -> tuple[Floats, Ints, Floats]:
    answers = teacher.evaluate(batch)
    certain = np.eye(len(teacher.schema.target.classes))[answers.predictions]
    return (
        _rows(batch, codes),
        answers.predictions,
        certain if answers.probabilities is None else answers.probabilities,
    )


def _rows(batch: Batch, codes: dict[int, dict[str, int]]) -> Floats:
    """Adds to `codes` the categories that an open feature took, since a learner must be able to name them."""
    rows = batch.rows.copy()
    for (row, position), text in batch.unlisted.items():
        rows[row, position] = codes[position].setdefault(text, len(codes[position]))
    return rows[:, list(codes)]


def _closed(feature: Feature, codes: dict[str, int], as_card: bool) -> Feature:
    check_categories(feature.name, len(codes))
    if feature.monotone and not as_card:
        # No rule learner honours it, and a number's reason is true only under it.
        feature = replace(feature, monotone=None, code=None, reason=None)
    return replace(feature, values=tuple(codes), open=False, profile=None)
