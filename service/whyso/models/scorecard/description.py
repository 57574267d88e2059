"""A scorecard as it is handed to the person who fills it in."""

from collections.abc import Iterator
from textwrap import wrap
from typing import NamedTuple

from whyso.models.scorecard.characteristic import Bin
from whyso.models.scorecard.model import Scorecard
from whyso.schema import Feature, number_text
from whyso.text import aligned, quoted

_BIN_WIDTH = 48
_MAX_MARKS = 9


class Section(NamedTuple):
    """A feature's bins by their words. `if_missing` has a null's points, where nulls have no bin.

    `if_other` has those of an unknown category, where the spec says unseen = "other".
    """

    feature: Feature
    lines: list[tuple[str, Bin]]
    if_missing: int | None
    if_other: int | None


def sections(card: Scorecard) -> list[Section]:
    """The feature whose points vary most among the training rows comes first."""
    ranked = []
    for feature, own, texts in zip(card.one_hot.features, card.characteristics, card.bin_texts, strict=True):
        lines = list(zip(texts, own.outcomes, strict=True))[: own.size]
        spread = sum(line.rows * abs(line.points - own.average) for line in own.outcomes)
        if_missing = None if own.missing_is_bin else own.missing.points
        if_other = own.other_points if feature.unseen == "other" else None
        ranked.append((spread, Section(feature, lines, if_missing, if_other)))
    return [section for _, section in sorted(ranked, key=lambda pair: -pair[0])]


def most_points(card: Scorecard) -> int:
    """Of any bin, and at least 1: the length of a full bar."""
    return max([1, *(int(own.points.max()) for own in card.characteristics)])


def marks(card: Scorecard) -> list[tuple[int, float]]:
    """Some scores, a whole number of doublings apart, with the positive class's probability at each."""
    scale, lowest, highest = card.scale, card.score_range[0], card.score_range[-1]
    step = max(round(scale.pdo), 1)
    step *= (highest - lowest) // (step * _MAX_MARKS) + 1
    scores = range(lowest + (round(scale.points) - lowest) % step, highest + 1, step) or [lowest]
    return [(score, scale.probability(score)) for score in scores]


def instructions(card: Scorecard) -> str:
    scale, target = card.scale, card.schema.target
    return (
        "Add the points of one line of each feature to the base points. More points mean less risk.\n"
        f"{number_text(scale.points)} points stand for odds of {number_text(scale.odds)} to 1 against "
        f"{quoted(target.classes[card.positive])}, and every {number_text(scale.pdo)} more double the odds.\n"
        f"{target.decision_rule} {card.cut_off_text}"
    )


def describe(card: Scorecard) -> str:
    positive = quoted(card.schema.target.classes[card.positive])
    lines = [["", "points", "rows", f"rate of {positive}"], ["base points", str(card.base_points), "", ""]]
    for section in sections(card):
        lines += _lines(section)
    scores, risks = zip(*((str(score), f"{risk:.2%}") for score, risk in marks(card)), strict=True)
    scale = aligned([["score", *scores], [f"probability of {positive}", *risks]], "<" + ">" * len(scores))
    return f"A scorecard. {instructions(card)}\n\n{aligned(lines, '<>>>')}\n\n{scale}"


def _lines(section: Section) -> Iterator[list[str]]:
    note = "" if section.if_missing is None else f" (if missing: {section.if_missing})"
    note += "" if section.if_other is None else f" (if unknown: {section.if_other})"
    yield [(section.feature.label or quoted(section.feature.name)) + note, "", "", ""]
    for text, own in section.lines:
        first, *rest = wrap(text, _BIN_WIDTH, break_long_words=False, break_on_hyphens=False)
        rate = "-" if own.bad_rate is None else f"{own.bad_rate:.1%}"
        yield [f"  {first}", str(own.points), f"{own.rows:,.0f}", rate]
        yield from ([f"    {more}", "", "", ""] for more in rest)
