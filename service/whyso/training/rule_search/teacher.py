"""The forest as a teacher model: it supplies soft labels, labels synthetic rows, and proposes rules."""

import math
from typing import NamedTuple

import numpy as np

from whyso.execution.progress import tracked
from whyso.schema import Floats, Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search import forest
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.bitsets import Codes
from whyso.training.rule_search.brier import EMPTY, SoftLabels
from whyso.training.rule_search.candidates import Candidates, best_paths

_TREES = 64
_ROWS_PER_TREE = 10_000
_CANDIDATES_PER_TREE = 12
# The forest is pruned to whichever of these node sizes predicts best. With many classes it is not pruned.
_MIN_SPLITS = (640.0, 160.0, 40.0, 10.0, 0.0)
_MANY_CLASSES = 50
# The forest's share of a real row's soft label: where labels have no noise, and where they are all noise.
_SOFTENING = (0.3, 0.85)
_SYNTHETIC_ROWS = 4000
_SYNTHETIC_PER_ROW = 16
# The weight of all synthetic rows, as a multiple of that of the real ones.
_SYNTHETIC_WEIGHT = 2.0
_CROSSOVER_RATE = 0.5
_PARTNERS = 6


class Lesson(NamedTuple):
    """What the forest leaves behind. `codes` and `soft_labels` have the real rows, then the synthetic."""

    codes: Codes
    soft_labels: SoftLabels
    out_of_bag: SoftLabels
    noise_share: float  # of the labels' variance, what the forest cannot predict
    candidates: Candidates


def teach(data: Dataset, binning: Binning, rng: np.random.Generator) -> Lesson:
    """The rows' weights should average 1. So do the soft labels, if the real rows alone are counted."""
    mixed = _crossover(binning, min(_SYNTHETIC_ROWS, _SYNTHETIC_PER_ROW * len(data)), rng)
    codes = np.ascontiguousarray(np.hstack([binning.codes, mixed]))
    prunings, candidates = _fit_forest(data, binning, codes, rng)
    noise_shares = [_noise_share(probabilities[: len(data)], data) for probabilities in prunings]
    soft, noise_share = prunings[np.argmin(noise_shares)], min(noise_shares)
    real, synthetic = np.split(soft, [len(data)])
    real *= data.weights[:, np.newaxis]
    out_of_bag = SoftLabels.of(real)
    softening = float(np.interp(noise_share, (0, 1), _SOFTENING))
    real *= softening
    real[np.arange(len(data)), data.labels] += (1 - softening) * data.weights
    synthetic *= min(_SYNTHETIC_WEIGHT * len(data) / len(synthetic), 1)
    return Lesson(codes, SoftLabels.of(soft), out_of_bag, noise_share, candidates)


def _crossover(binning: Binning, count: int, rng: np.random.Generator) -> Codes:
    """Rows that take some of their values from another row, the nearest of a few drawn at random."""
    codes, numeric = binning.codes, binning.numeric[:, np.newaxis]
    own, *partners = (
        codes.take(rng.integers(codes.shape[1], size=count), axis=1) for _ in range(1 + _PARTNERS)
    )
    scales = np.where(numeric, 2 / np.maximum(binning.widths, 1)[:, np.newaxis], 1).astype(np.float32)
    distances = [
        np.minimum(np.abs(own.astype(np.int8) - other.astype(np.int8)) * scales, 1).sum(axis=0)
        for other in partners
    ]
    nearest = np.array(partners)[np.argmin(distances, axis=0), :, np.arange(count)].T
    return np.where(rng.random(own.shape, dtype=np.float32) < _CROSSOVER_RATE, nearest, own)


def _fit_forest(
    data: Dataset, binning: Binning, codes: Codes, rng: np.random.Generator
) -> tuple[forest.Counts, Candidates]:
    """Out-of-bag probabilities, as [pruning, row of `codes`, class]; and candidate rules."""
    min_splits = np.array(_MIN_SPLITS if data.class_count <= _MANY_CLASSES else _MIN_SPLITS[-1:])
    # A trace of the priors answers for a row that every tree drew.
    votes = np.tile(
        (EMPTY * data.schema.target.priors).astype(np.float32), (len(min_splits), codes.shape[1], 1)
    )
    candidates = []
    for _ in tracked(range(_TREES), "Growing a forest", _TREES):
        draws = np.pad(_bootstrap(data, rng), (0, codes.shape[1] - len(data)))
        weights = draws[: len(data)] * data.weights
        sample = forest.Bootstrap(binning.codes, binning.numeric, data.labels, weights)
        tries = round(len(codes) ** rng.uniform(0.5, 1))
        tree = forest.grow(sample, data.class_count, tries, int(rng.integers(2**31)))
        forest.add_votes(tree, codes, np.flatnonzero(draws == 0), min_splits, votes)
        candidates.append(best_paths(tree, binning.widths, max(_CANDIDATES_PER_TREE, data.class_count // 8)))
    votes /= votes.sum(axis=2, keepdims=True)
    return votes, Candidates.joined(candidates)


def _bootstrap(data: Dataset, rng: np.random.Generator) -> Ints:
    """How often each row is drawn. A group is drawn whole, so that it is out of the bag whole."""
    groups = np.arange(len(data)) if data.groups is None else data.groups
    count = int(groups.max()) + 1
    drawn = rng.integers(count, size=math.ceil(count * min(len(data), _ROWS_PER_TREE) / len(data)))
    return np.bincount(drawn, minlength=count)[groups]


def _noise_share(probabilities: forest.Counts, data: Dataset) -> float:
    """One minus the squared correlation of the probabilities with the labels."""
    priors = data.schema.target.priors

    def mean(values: Floats) -> float:
        return float(np.average(values, weights=data.weights))

    by_chance, constant = mean(np.einsum("ij,j->i", probabilities, priors)), float(priors @ priors)
    covariance = mean(probabilities[np.arange(len(data)), data.labels]) - by_chance
    variance = mean(np.einsum("ij,ij->i", probabilities, probabilities)) - 2 * by_chance + constant
    return max(1 - max(covariance, 0) ** 2 / max(variance * (1 - constant), EMPTY), 0)
