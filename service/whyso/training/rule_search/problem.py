"""What the search is asked: on which rows, with which weight on each class, and at what price a condition."""

from typing import NamedTuple

import numpy as np

from whyso.schema import Floats, Ints, Mask
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.boxes import BinnedRows
from whyso.training.rule_search.brier import EMPTY, SoftLabels
from whyso.training.rule_search.monotone import Monotonicity
from whyso.training.rule_search.teacher import Lesson

# A list short enough to read gains little from more rows than this; its statistics still count them all.
MAX_ROWS = 50_000

# A rule needs this many rows, or a tenth of an average class if that is less, unless it is clean: its rows
# all have one label, and so do this much of their soft labels.
_MIN_ROWS = 20
_MIN_CLEAN_ROWS = 3
_CLEAN = 0.75
# Where labels are all noise, a rule also needs this share of the weight.
_MIN_WEIGHT_SHARE = 0.02

# A condition must gain a few hundredths of a row, some of what chance would gain, and a share of all that
# there is to gain. More classes need more rules, so the price falls as a power of their number.
_MIN_PRICE = 0.03
_CHANCE = 0.3
_SHARE = 0.002
_CLASS_DISCOUNT = 1.2
# Where the forest itself does no better than chance, a condition must beat the best of many by chance.
_CHANCE_WITHOUT_SIGNAL = 5.0
_CLEAR_SIGNAL = 5.0
_TINY_TABLE = 200


class Problem(NamedTuple):
    """The first rows are real, and have `true_labels`; the rest are synthetic."""

    rows: BinnedRows
    labels: SoftLabels
    true_labels: Ints
    min_rows: float
    min_weight: float
    monotonicity: Monotonicity

    def thin_rules(self, deciders: Ints, true_labels: Ints, totals: Floats) -> Mask:
        """Which rules rest on too few of the real rows that they decide."""
        rows = np.bincount(deciders, minlength=len(totals))
        small: Mask = (rows < self.min_rows) | (totals.sum(axis=1) < self.min_weight)
        if not small.any():
            return small
        errors = np.bincount(deciders, true_labels != totals.argmax(axis=1)[deciders], len(totals))
        clean: Mask = (
            (errors == 0) & (rows >= _MIN_CLEAN_ROWS) & (totals.max(axis=1) >= _CLEAN * totals.sum(axis=1))
        )
        return small & ~clean


def class_sample(data: Dataset, rng: np.random.Generator) -> Dataset:
    """At most `MAX_ROWS` rows, taken from the commonest classes only. Each class's weights average 1."""
    if len(data) > MAX_ROWS:
        ranks = data.ranks_in_class(rng.permutation(len(data)))
        data = data.subset(np.sort(np.argsort(ranks, kind="stable")[:MAX_ROWS]))
    class_rows, class_weights = np.bincount(data.labels), np.array(data.schema.target.counts)
    return data.reweighted(data.weights / class_weights[data.labels] * class_rows[data.labels])


def pose(data: Dataset, sample: Dataset, binning: Binning, lesson: Lesson) -> tuple[Problem, float]:
    """The problem, with soft labels that add up to the sample's rows; and the price of a condition."""
    contrasts = max(sum(map(bool, data.schema.target.counts)) - 1, 1)
    sampled = np.maximum(sample.schema.target.priors, EMPTY)
    # Noisy labels leave only ranking to be done, and ranking needs the rare class to weigh more.
    shares = np.maximum(data.schema.target.priors, EMPTY) ** (1 - lesson.noise_share / contrasts)
    shares /= shares.sum()
    problem = Problem(
        BinnedRows.of(lesson.codes, binning.widths, binning.numeric),
        lesson.soft_labels.reweighted(shares / sampled, len(sample)),
        sample.labels,
        min(_MIN_ROWS, len(sample) / (contrasts + 1) / 10),
        _MIN_WEIGHT_SHARE * len(sample) * lesson.noise_share / contrasts,
        Monotonicity.of(data.schema),
    )
    price = _price(len(sample), shares, sampled, lesson.noise_share)
    return problem, _MIN_PRICE + price / contrasts**_CLASS_DISCOUNT


def _price(rows: int, shares: Floats, sampled: Floats, noise_share: float) -> float:
    """`shares` are the classes' shares of the weight, and `sampled` their shares of the rows."""
    errors = 1 - 2 * shares + shares @ shares
    by_chance = noise_share * float(shares**2 / sampled @ errors)
    signal = rows * (1 - noise_share)
    doubt = _CHANCE_WITHOUT_SIGNAL * min(rows / _TINY_TABLE, 1) / (1 + (signal / _CLEAR_SIGNAL) ** 2)
    at_stake = rows * float(shares @ errors) * min(noise_share, 1 - noise_share)
    return (_CHANCE * noise_share + doubt) * by_chance + _SHARE * at_stake
