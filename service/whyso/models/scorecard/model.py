"""A score is the base points and the whole points of one bin per feature. More points mean less risk."""

import sys
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyso.models.additive.model import AdditiveAnswers, AdditiveModel, ExactContributions
from whyso.models.audit import require
from whyso.models.scorecard.characteristic import Characteristic
from whyso.models.scorecard.scale import MAX_POINTS, Scale
from whyso.schema import OTHER, Batch, Floats, Ints, Json
from whyso.text import quoted


@dataclass(frozen=True, eq=False)
class Scorecard(AdditiveModel):
    """As a sum, the positive class keeps the score of even odds, the other class gets the points, and the
    temperature turns their difference into log-odds. So equal scores have exactly equal probabilities.
    """

    characteristics: tuple[Characteristic, ...]  # one for each of `features`
    base_points: int
    positive: int  # the class that points count against, whichever class a threshold is for
    scale: Scale

    name = "scorecard"
    exact = True
    has_score = True
    largest_number = sys.float_info.max

    def __post_init__(self) -> None:
        self.scale.audit()
        super().__post_init__()
        require(len(self.schema.target.classes) == 2, "a scorecard needs two classes")
        require(self.positive in (0, 1), "its positive class is out of range")
        require(abs(self.base_points) <= MAX_POINTS, "its base points are out of range")
        require(len(self.characteristics) == len(self.features), "it needs bins for each feature")
        for characteristic, feature in zip(self.characteristics, self.one_hot.features, strict=True):
            characteristic.audit(feature)

    @property
    def size(self) -> int:
        return sum(characteristic.size for characteristic in self.characteristics)

    @cached_property
    def temperature(self) -> float:  # type: ignore[override]
        return self.scale.factor

    @cached_property
    def base(self) -> Floats:
        return np.where(np.arange(2) == self.positive, self.scale.offset, self.base_points)

    @cached_property
    def averages(self) -> Floats:
        """Each feature's mean points in training."""
        return np.array([characteristic.average for characteristic in self.characteristics])

    @cached_property
    def point_table(self) -> Floats:
        """The points of each feature's `outcomes` in turn."""
        return np.concatenate([np.zeros(0), *(own.points for own in self.characteristics)])

    @cached_property
    def first_outcomes(self) -> Ints:
        """[feature, 1]: where each feature starts in `point_table`."""
        sizes = np.array([len(own.points) for own in self.characteristics], dtype=np.int64)
        starts: Ints = sizes.cumsum() - sizes
        return starts[:, None]

    @cached_property
    def other_points(self) -> Floats:
        """[feature, 1]"""
        return np.array([own.other_points for own in self.characteristics], dtype=np.float64)[:, None]

    @cached_property
    def bin_texts(self) -> list[list[str]]:
        """For each feature, its `outcomes` in words."""
        return list(map(Characteristic.texts, self.characteristics, self.one_hot.features))

    @cached_property
    def score_range(self) -> range:
        points = [characteristic.points for characteristic in self.characteristics]
        lowest, highest = (self.base_points + sum(int(end(own)) for own in points) for end in (min, max))
        return range(lowest, highest + 1)

    @cached_property
    def cut_off(self) -> int:
        """The score from which the answer is the class that points speak for."""

        def passes(score: int) -> bool:
            labels, _ = self.schema.target.choose(self.probabilities_at(score)[np.newaxis])
            return bool(labels[0] != self.positive)

        return self.score_range.start + bisect_left(self.score_range, True, key=passes)

    @property
    def cut_off_text(self) -> str:
        risky, safe = (quoted(self.schema.target.classes[own]) for own in (self.positive, 1 - self.positive))
        if self.cut_off not in self.score_range[1:]:
            return f"So every score is {safe if self.cut_off in self.score_range else risky}."
        return f"So a score of {self.cut_off} or more is {safe}, and a lower one {risky}."

    def probabilities_at(self, score: int) -> Floats:
        scores = np.where(np.arange(2) == self.positive, self.scale.offset, score)
        return self.probabilities(scores[:, np.newaxis])[:, 0]

    def contributions(self, values: Floats) -> "Points":
        return Points(self, values)

    def base_margins(self, winners: Ints, runners_up: Ints) -> Floats:
        """Base points only shift the scale, so they are never a reason."""
        return np.zeros(len(winners))

    def evaluate(self, batch: Batch) -> "ScorecardAnswers":
        return ScorecardAnswers(**vars(super().evaluate(batch)))

    def work(self, batch: Batch) -> float:
        return len(batch) * (12 * len(self.features) + 20)


class Points(ExactContributions):
    """`bins` and `points` are [feature, row]. A bin is a place in its characteristic's `outcomes`."""

    def __init__(self, card: Scorecard, values: Floats) -> None:
        self._positive = card.positive
        located = list(map(Characteristic.locate, card.characteristics, values))
        self.bins = np.array(located, dtype=np.int64).reshape(values.shape)
        terms = np.zeros((2, *values.shape))
        self.points: Floats = terms[1 - card.positive]
        card.point_table.take(self.bins + card.first_outcomes, out=self.points)
        np.copyto(self.points, card.other_points, where=values == OTHER)
        self.below_average: Floats = card.averages[:, None] - self.points
        super().__init__(card.base, terms)

    def margins(self, winners: Ints, runners_up: Ints) -> Floats:
        """A value speaks for a class by how far its points lie from its feature's average."""
        return np.where(winners == self._positive, self.below_average, -self.below_average)


@dataclass(eq=False)
class ScorecardAnswers(AdditiveAnswers):
    model: Scorecard

    def total_points(self) -> list[int]:
        totals: list[int] = self.scores[1 - self.model.positive].astype(np.int64).tolist()
        return totals

    def reasons(self) -> list[str]:
        pairs = zip(super().reasons(), self.total_points(), strict=True)
        return [f"{reason} (score {score})" for reason, score in pairs]

    def explanation(self, row: int) -> Json:
        card, explanation = self.model, super().explanation(row)
        scored = self.contributions(slice(row, row + 1))
        assert isinstance(scored, Points)
        for place, term in enumerate(explanation["terms"]):
            term["bin"] = card.bin_texts[place][scored.bins.item(place)]
            if self.batch.rows.item(row, card.features[place]) == OTHER:
                term["bin"] = "unknown value"
            term["points"] = int(scored.points.item(place))
        return explanation | {"base_points": card.base_points}
