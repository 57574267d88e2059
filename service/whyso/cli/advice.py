"""What `train` tells of a model beyond its scores: warnings with their remedies, and a better learner."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from whyso.errors import InvalidInput
from whyso.evaluation import findings
from whyso.evaluation.cross_validation import cross_validate
from whyso.models.base import Model
from whyso.models.conditions import Condition
from whyso.models.rules.model import RuleList
from whyso.schema.spec import toml_key
from whyso.store.card import Card, Scores
from whyso.tables.datasets.dataset import Dataset
from whyso.text import quoted, share_text
from whyso.training.recipe import Recipe

_MAX_CLASSES_NAMED = 5
_MANY_VALUES = 30
_FIND_SIGNAL = (
    "`whyso compare` shows whether another learner finds something; if none does, it takes more rows or "
    "other columns."
)


def advice(model: Model, card: Card, data: Dataset) -> Iterator[str]:
    folded = card.scores.get("cross_validation")
    yield from _against_a_constant(model, card, card.scores.get("test", folded))
    if data.class_count > 1 and (unanswered := findings.never_answered(model, data)):
        yield _unanswered(model, data, unanswered)
    yield from _about_new_categories(model)
    if folded and data.class_count == 2 and card.algorithm != "scorecard":
        yield from _against_a_scorecard(folded, card, data)


def _against_a_constant(model: Model, card: Card, scores: Scores | None) -> Iterator[str]:
    if not model.used:
        yield f"Warning: the model uses no column, so it is no better than a constant. {_FIND_SIGNAL}"
    elif scores is None or findings.beats_constant(scores):
        return
    elif not findings.ranks_above_chance(scores):
        yield f"Warning: on held-out rows the model is no better than a constant. {_FIND_SIGNAL}"
    else:
        remedy = "Use -a auto or -a logistic"
        if card.options.get("class_weight") == "balanced":
            remedy = "Use --threshold in place of class_weight=balanced"
        elif card.options.get("calibrate") is False:
            remedy = "Add -o calibrate=true"
        yield (
            f"Warning: the model ranks (AUC {scores.auc:.3f}), but its probabilities are no better than a "
            f"constant's (log loss {scores.log_loss:.3f} against {scores.constant_log_loss:.3f}). "
            f"{remedy} if they are to be read as risks."
        )


def _about_new_categories(model: Model) -> Iterator[str]:
    rules = model.rules if isinstance(model, RuleList) else ()
    for position in model.used:
        feature = model.schema.features[position]
        if len(feature.values) <= _MANY_VALUES or feature.unseen:
            continue
        remedy = f'give it unseen = "other" under [columns.{toml_key(feature.name)}] in the spec'
        if asking := [rule.id for rule in rules if Condition(position, "is missing") in rule.conditions]:
            yield (
                f"Warning: {asking[0]} asks whether {quoted(feature.name)} is missing, and a new value that "
                f"counts as missing would meet that test. To keep the two apart, {remedy}."
            )
        else:
            yield (
                f"{quoted(feature.name)} has {len(feature.values):,} values, so new ones are likely, and "
                f"HTTP refuses those. To take them as none of the known ones, {remedy}."
            )


def _unanswered(model: Model, data: Dataset, classes: list[int]) -> str:
    target = data.schema.target
    names = [target.classes[label] for label in classes]
    if len(target.classes) > 2:
        more = len(names) - _MAX_CLASSES_NAMED
        listed = ", ".join(map(quoted, names[:_MAX_CLASSES_NAMED])) + (
            f" or {more:,} more" if more > 0 else ""
        )
        return (
            f"Warning: no training row is answered {listed}. -o class_weight=balanced favours rare classes."
        )
    (name,), (label,) = names, classes
    never = f"Warning: at the present cut-off, the model never answers {quoted(name)} on the training rows"
    if not model.used:
        return f"{never}, and no --threshold would tell them apart."
    base_rate = target.priors[label]
    return (
        f"{never}. To answer it from the base rate ({share_text(base_rate)}) up, give "
        f"--positive {shlex.quote(name)} --threshold {base_rate:.2g} to `whyso cutoff`, or to `train`."
    )


def _against_a_scorecard(scores: Scores, card: Card, data: Dataset) -> Iterator[str]:
    if not findings.can_be_clearly_beaten(scores):
        return
    target, flags = data.schema.target, "-a scorecard"
    if target.positive_index is None:
        # Either class will do for a trial.
        data = replace(data, schema=replace(data.schema, target=target.with_positive(target.classes[0])))
        flags += " --positive CLASS"
    try:
        rival = cross_validate(Recipe.of("scorecard", seed=card.seed or 0), data, scores.folds or 0)
    except InvalidInput:
        return
    if findings.clearly_better(rival, scores):
        yield f"A scorecard would do better, with AUC {rival.auc:.3f} against {scores.auc:.3f}: use {flags}."
