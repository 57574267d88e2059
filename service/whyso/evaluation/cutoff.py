"""Choosing a threshold for a fitted model: by costs, by a score, or on a table's rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec import structs

from whyso.errors import InvalidInput
from whyso.evaluation.gathering import Gatherer
from whyso.evaluation.holdout import column_if_present
from whyso.evaluation.inputs import Inputs
from whyso.evaluation.trade_off import TradeOff
from whyso.execution.progress import tracked
from whyso.inference import DecisionOptions, Pipeline
from whyso.models.base import Model
from whyso.models.scorecard.model import Scorecard
from whyso.models.threshold import with_threshold
from whyso.schema import NotGiven
from whyso.schema.numbers import short_threshold
from whyso.store.card import Card, Scores
from whyso.tables.bulk.binding import open_for
from whyso.tables.read_options import ReadOptions


@dataclass(frozen=True)
class Trial:
    """A model's risks on a table. Rates count `all_rows`, since a declined case often has no label."""

    all_rows: TradeOff
    labelled: TradeOff | None
    inputs: Inputs


def try_on(model: Model, positive: int, source: str, reading: ReadOptions, target: str | None) -> Trial:
    """`target` is the column of true labels, if it is not named as in training. A table may have none."""
    inputs, risks = Inputs(model), []
    with open_for(Pipeline(model, DecisionOptions(NotGiven.MISSING)), source, reading) as binding:
        names, usual = binding.table.names, model.schema.target.name
        labels = names.require(target, "with the true labels") if target else usual and names.find(usual)
        gatherer = Gatherer(model, labels or "")
        for chunk in tracked(binding.table.chunks, "Scoring chunks of rows"):
            decisions = binding.pipeline.decide(binding.batch(chunk))
            if decisions.answers.probabilities is None:
                raise InvalidInput("The model has no probabilities to measure; compile it with --data.")
            risks.append(decisions.answers.probabilities[:, positive])
            inputs.add(decisions.inputs.rows, partial(column_if_present, binding, chunk))
            if labels:
                gatherer.add(decisions.answers, binding.column(chunk, gatherer.label, labels))
    if not risks:
        raise InvalidInput("The table has a header but no rows.")
    ranking = gatherer.rows(reading.notify).ranking(positive) if gatherer else None
    everyone = np.concatenate(risks)
    labelled = None if ranking is None else TradeOff(ranking.risks, ranking.positive)
    return Trial(TradeOff(everyone, np.zeros(len(everyone), dtype=bool)), labelled, inputs)


def threshold_for_costs(false_negative: float, false_positive: float) -> float:
    """Where both answers have the same expected cost."""
    return false_positive / (false_positive + false_negative)


def threshold_for_score(model: Model, positive: int, score: int) -> float:
    """A round threshold under which `score` is the lowest that passes."""
    if not isinstance(model, Scorecard):
        raise InvalidInput("--score is for a scorecard; give this model a --threshold.")
    scores = model.score_range
    if score not in scores[1:]:
        raise InvalidInput(
            f"The card's scores run from {scores[0]} to {scores[-1]}, so a cut-off of {score} gives "
            "everybody the same answer."
        )
    below, above = sorted(model.probabilities_at(own).item(positive) for own in (score - 1, score))
    threshold = short_threshold(below, above)
    card = with_threshold(model, model.schema.target.classes[positive], threshold)
    if not isinstance(card, Scorecard) or card.cut_off != score:
        raise InvalidInput(f"At the score {score} the probability is too near 0 or 1 to set a threshold.")
    return threshold


def without_confusions(card: Card) -> Card:
    """Keeps only the recorded scores that a threshold does not change."""
    scores = {
        method: Scores(own.rows, own.folds, auc=own.auc, log_loss=own.log_loss)
        for method, own in card.scores.items()
    }
    if plan := card.fold_plan:
        periods = tuple(structs.replace(period, accuracy=None) for period in plan.periods)
        plan = structs.replace(plan, periods=periods)
    return structs.replace(card, scores=scores, fold_plan=plan)
