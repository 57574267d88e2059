"""How many lines a card should have, by cross-validation."""

import numpy as np

from whyso.execution.progress import tracked
from whyso.schema import Floats
from whyso.training.scorecard.quadratic import Quadratic, log_loss
from whyso.training.scorecard.sample import Sample
from whyso.training.scorecard.selection import Selector
from whyso.training.scorecard.steps import Steps
from whyso.training.scorecard.teacher import Smoother

# In nats of held-out loss, summed over the rows: what a card must gain, and what counts as clearly worse.
_MIN_GAIN, _CLEARLY_WORSE = 0.5, 4.0


def best_size(
    sample: Sample, smoother: Smoother, folds: list[tuple[Floats, Quadratic]], max_size: int
) -> int:
    """The largest size that is not clearly worse than the best; 0 if no card beats the base rate.

    The teacher already guards against overfitting, so taking the best size itself mostly follows noise.
    Each fold comes with its rows' weights and loss, and is held out from both the teacher and the card.
    """
    whole, losses = Quadratic.total(loss for _, loss in folds), np.zeros(max_size + 1)
    for held_weights, held_loss in tracked(folds, "Sizing the card", len(folds)):
        loss = whole.without(held_loss)
        teacher = smoother.from_scratch(loss.centered())
        steps = Steps.of(sample, teacher, loss, sample.weights - held_weights)
        held = np.flatnonzero(held_weights)
        design, aims, weights = sample.design[held], sample.aims[held], held_weights[held]
        own = np.full(max_size + 1, log_loss(np.full(len(held), sample.base_log_odds), aims, weights))
        for choice in Selector(steps, teacher, loss.centered()).path(max_size):
            if choice.steps:
                log_odds = loss.log_odds(design, steps.coefficients_of(choice.steps, choice.heights))
                own[steps.size(choice.steps) :] = log_loss(log_odds, aims, weights)
        losses += own
    if losses.min() > losses[0] - _MIN_GAIN:
        return 0
    return int(np.flatnonzero(losses <= losses.min() + _CLEARLY_WORSE)[-1])
