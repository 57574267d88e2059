"""What scorecards, Bayes, linear, kernel and network models share: a base and a term per feature."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from whyso.models.additive.one_hot import OneHot
from whyso.models.additive.reasons import ReasonWriter
from whyso.models.audit import require
from whyso.models.base import Answers, Model
from whyso.schema import OTHER, Batch, Floats, Ints, Json, Mask, Schema, warning

LARGEST_NUMBER = 1e100
# Working arrays hold about this many numbers, whatever the size of the batch.
CACHED_CELLS = 2**16


class Contributions(ABC):
    """A block of rows, scored. `scores` is [class, row]."""

    scores: Floats

    @abstractmethod
    def margins(self, winners: Ints, runners_up: Ints) -> Floats:
        """[feature, row]: how much each value adds to the winner's margin over the runner-up."""

    @abstractmethod
    def terms(self) -> Floats:
        """[class, feature], for a block of one row."""

    def extra_evidence(self, winner: int) -> Json:
        """More keys for the explanation of a block of one row."""
        return {}


class ExactContributions(Contributions):
    """Contributions, as [class, feature, row], whose sum is the computation itself."""

    def __init__(self, base: Floats, terms: Floats) -> None:
        self._terms = terms
        self.scores = base[:, None] + terms.sum(axis=1)

    def margins(self, winners: Ints, runners_up: Ints) -> Floats:
        rows = np.arange(len(winners))
        margins: Floats = self._terms[winners, :, rows] - self._terms[runners_up, :, rows]
        return margins.T

    def terms(self) -> Floats:
        return self._terms[:, :, 0]


@dataclass(frozen=True, eq=False)
class AdditiveModel(Model):
    schema: Schema
    features: tuple[int, ...]  # the sorted positions of the features that contribute

    exact: ClassVar[bool]
    largest_number = LARGEST_NUMBER
    temperature = 1.0  # a field in the kinds that calibrate it

    def __post_init__(self) -> None:
        require(len(self.schema.target.classes) >= 2, "it needs two classes or more")
        require(1e-9 <= self.temperature <= 1e9, "its temperature is out of range")
        bounded = (-1, *self.features, len(self.schema.features))
        require(all(a < b for a, b in pairwise(bounded)), "its features are out of order or out of range")

    @property
    def used(self) -> tuple[int, ...]:
        return self.features

    @cached_property
    def one_hot(self) -> OneHot:
        return OneHot(self.schema, self.features)

    @cached_property
    def reason_writer(self) -> ReasonWriter:
        return ReasonWriter(self.schema.target, self.one_hot, self.exact)

    @property
    @abstractmethod
    def base(self) -> Floats:
        """Each class's score before any contribution."""

    def base_margins(self, winners: Ints, runners_up: Ints) -> Floats:
        """How much the base adds to each winner's margin over the runner-up."""
        margins: Floats = self.base[winners] - self.base[runners_up]
        return margins

    @cached_property
    def block_rows(self) -> int:
        return 8 + CACHED_CELLS // (len(self.schema.target.classes) * (len(self.features) + 1))

    @abstractmethod
    def contributions(self, values: Floats) -> Contributions:
        """Scores one block, given as [feature, row]."""

    def probabilities(self, scores: Floats) -> Floats:
        """[class, row], in the same order as the scores."""
        return softmax(scores, self.temperature)

    def blocks(self, count: int) -> list[slice]:
        step = self.block_rows
        return [slice(start, start + step) for start in range(0, count, step)]

    def evaluate(self, batch: Batch) -> "AdditiveAnswers":
        scores = np.empty((len(self.base), len(batch)))
        last = None
        for block in self.blocks(len(batch)):
            last = self.contributions(self.one_hot.values(batch.rows[block]))
            scores[:, block] = last.scores
        probabilities = self.probabilities(scores).T
        predictions, tied = self.schema.target.choose(probabilities)
        return AdditiveAnswers(batch, predictions, probabilities, tied, self, scores, last)


class ExactModel(AdditiveModel):
    """A sum in which each term depends on one value. An `OTHER` category gets its feature's average."""

    @abstractmethod
    def terms(self, values: Floats) -> Floats:
        """[class, feature, row], from [feature, row]. `OTHER` is taken as null."""

    def contributions(self, values: Floats) -> ExactContributions:
        terms = self.terms(values)
        if self._takes_other and (other := values == OTHER).any():
            np.copyto(terms, self.average_terms[:, :, None], where=other)
        return ExactContributions(self.base, terms)

    @cached_property
    def _takes_other(self) -> bool:
        return not self.one_hot.numeric.all()

    @cached_property
    def average_terms(self) -> Floats:
        """[class, feature]: a categorical feature's mean over the training rows, or else its categories."""
        features = self.one_hot.features
        counts = np.zeros((len(features), max(len(own.values) for own in features) + 1))
        values = np.full(counts.shape, np.nan)
        for place, own in enumerate(features):
            if own.categorical:
                values[place, : len(own.values)] = range(len(own.values))
                seen = (*own.profile.counts, own.profile.missing) if own.profile else (1,) * len(own.values)
                counts[place, : len(seen)] = seen
        totals, weights = np.zeros((len(self.base), len(features))), np.zeros(len(features))
        for block in self.blocks(counts.shape[1]):
            terms = self.terms(values[:, block])
            # A zero count in naive Bayes rules a class out, and has no place in an average.
            counted = counts[:, block] * np.isfinite(terms).all(axis=0)
            totals += (np.where(counted > 0, terms, 0) * counted).sum(axis=2)
            weights += counted.sum(axis=1)
        return totals / np.maximum(weights, 1)


def softmax(scores: Floats, temperature: float = 1.0) -> Floats:
    """Over the first axis."""
    odds = np.exp((scores - scores.max(axis=0)) / temperature)
    probabilities: Floats = odds / odds.sum(axis=0)
    return probabilities


@dataclass(eq=False)
class AdditiveAnswers(Answers):
    """Keeps only the last block's contributions; the others are computed again for their reasons."""

    model: AdditiveModel
    scores: Floats
    last: Contributions | None

    def contributions(self, block: slice) -> Contributions:
        count = len(self.batch)
        last_start = (count - 1) - (count - 1) % self.model.block_rows
        if self.last and block.start == last_start and block.stop >= count:
            return self.last
        return self.model.contributions(self.model.one_hot.values(self.batch.rows[block]))

    @cached_property
    def _all_ruled_out(self) -> Mask:
        ruled_out: Mask = self.scores.max(axis=0) == -np.inf
        return ruled_out

    @cached_property
    def _unseen(self) -> Mask:
        """[feature, row]: the categories that training never saw."""
        positions = self.model.features
        unseen = np.zeros((len(positions), len(self.batch)), dtype=bool)
        warned = np.array(list(self.batch.warnings))
        values = self.model.one_hot.values(self.batch.rows[warned])
        for place, own in np.argwhere(~np.isfinite(values)).tolist():
            unseen[place, warned[own]] = self.batch.is_unseen(warned.item(own), positions[place])
        return unseen

    def reasons(self) -> list[str]:
        model, reasons = self.model, []
        for block in model.blocks(len(self.batch)):
            winners = self.predictions[block]
            runners_up = _runners_up(self.scores[:, block], winners)
            with np.errstate(invalid="ignore"):  # Two classes that are both ruled out have no difference.
                margins = self.contributions(block).margins(winners, runners_up)
                base_margin = model.base_margins(winners, runners_up)
            values = model.one_hot.values(self.batch.rows[block])
            unseen = self._unseen[:, block] if self.batch.warnings else None
            reasons += model.reason_writer.reasons(winners, runners_up, base_margin, margins, values, unseen)
        for row in self._all_ruled_out.nonzero()[0].tolist():
            reasons[row] = model.reason_writer.by_priors(self.predictions[row])
        return reasons

    def explanation(self, row: int) -> Json:
        model, contributions = self.model, self.contributions(slice(row, row + 1))
        terms, scores = contributions.terms(), self.scores[:, row]
        columns = zip(model.one_hot.features, model.features, (terms.T + 0.0).tolist(), strict=True)
        observed = self.batch.observed
        explanation = {
            "kind": "sum",
            "exact": model.exact,
            "base": self._by_class(model.base.tolist()),
            "terms": [
                {"feature": feature.name, "observed": observed(row, position), "scores": self._by_class(term)}
                for feature, position, term in columns
            ],
            "scores": self._by_class(scores.tolist()),
            "temperature": model.temperature,
        }
        if not model.exact:
            explanation["remainder"] = self._by_class((scores - model.base - terms.sum(axis=1)).tolist())
        return explanation | contributions.extra_evidence(self.predictions[row])

    def _by_class(self, scores: list[float]) -> Json:
        pairs = zip(self.batch.schema.target.classes, scores, strict=True)
        return {label: None if score == -np.inf else score for label, score in pairs}

    def warnings(self) -> Iterator[tuple[int, Json]]:
        yield from super().warnings()
        for row in self._all_ruled_out.nonzero()[0].tolist():
            yield row, warning("all_ruled_out", None, "Zero counts rule out every class; the priors decide.")


def _runners_up(scores: Floats, winners: Ints) -> Ints:
    if len(scores) == 2:
        return 1 - winners
    # Single precision hides the rounding that differs from batch to batch.
    others = scores.clip(-1e38, 1e38).astype(np.float32)
    others[winners, np.arange(len(winners))] = -np.inf
    runners_up: Ints = others.argmax(axis=0)
    return runners_up
