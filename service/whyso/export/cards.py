"""What a scorecard's exports share: its bins as conditions."""

from collections.abc import Iterator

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
