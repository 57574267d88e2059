"""What a scorecard's exports share: its bins as conditions, and its cut-off."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from whyso.models.conditions import Condition, among
from whyso.models.scorecard.model import Scorecard


def bin_conditions(card: Scorecard, place: int) -> Iterator[list[Condition]]:
    """For each bin of one of the card's features. None of them holds on a null."""
    position, own = card.features[place], card.characteristics[place]
    if not card.one_hot.numeric[place]:
        yield from ([among(position, card.one_hot.features[place], group)] for group in own.groups)
        return
    lower = [[Condition(position, ">", (cut,))] for cut in own.cuts]
    upper = [[Condition(position, "<=", (cut,))] for cut in own.cuts]
    for low, high in zip([[], *lower], [*upper, []], strict=True):
        yield low + high or [Condition(position, "is not missing")]


def cut_off(card: Scorecard) -> int:
    """The score from which the answer is the class that points speak for."""
    lowest = card.base_points + sum(int(own.points.min()) for own in card.characteristics)
    highest = card.base_points + sum(int(own.points.max()) for own in card.characteristics)

    def passes(score: int) -> bool:
        scores = np.where(np.arange(2) == card.positive, card.scale.offset, score)
        labels, _ = card.schema.target.choose(card.probabilities(scores[:, None]).T)
        return bool(labels[0] != card.positive)

    return lowest + bisect_left(range(lowest, highest + 1), True, key=passes)
