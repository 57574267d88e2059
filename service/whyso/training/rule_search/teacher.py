"""The forest as a teacher model: it supplies soft labels, labels synthetic rows, and proposes rules."""

from typing import NamedTuple

import numpy as np

from whyso.schema import Floats, Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search import forest
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.bitsets import ALL_BINS, MISSING, Codes
from whyso.training.rule_search.boxes import SoftData, soft_data_of

_TREES = 40
_ROWS_PER_TREE = 10_000
# The share of a row's soft label that comes from the forest's out-of-bag probabilities.
_SOFTENING = 0.5
_SYNTHETIC_ROWS = 4000
_SYNTHETIC_PER_ROW = 16
# The weight of all synthetic rows, as a multiple of that of the real ones.
_SYNTHETIC_WEIGHT = 2.0
_CROSSOVER_RATE = 0.5
_MAX_CANDIDATES = 1000
_MAX_DEPTH = 8


class CandidateBoxes(NamedTuple):
    boxes: Ints
    labels: Ints


def distill_forest(
    data: Dataset, binning: Binning, rng: np.random.Generator
) -> tuple[SoftData, CandidateBoxes]:
    """The soft labels are scaled to sum to `len(data)`, so that gains and penalties are in rows."""
    weights = data.weights / data.weights.mean()
    mixed = _crossover(binning.codes, min(_SYNTHETIC_ROWS, _SYNTHETIC_PER_ROW * len(data)), rng)
    codes = np.hstack([binning.codes, mixed])
    trees, soft = _fit_forest(data, binning, codes, rng)
    real, synthetic = np.split(soft, [len(data)])
    real *= _SOFTENING
    real[np.arange(len(data)), data.labels] += 1 - real.sum(axis=1)
    real *= weights[:, np.newaxis]
    synthetic *= min(_SYNTHETIC_WEIGHT * len(data) / len(synthetic), 1)
    soft *= len(data) / soft.sum()
    return soft_data_of(codes, binning.widths, binning.numeric, soft), _candidates(trees, binning.widths)


def _crossover(codes: Codes, count: int, rng: np.random.Generator) -> Codes:
    """Rows that take some of their values from another row."""
    own, other = (codes.take(rng.integers(codes.shape[1], size=count), axis=1) for _ in range(2))
    return np.where(rng.random(own.shape, dtype=np.float32) < _CROSSOVER_RATE, other, own)


def _fit_forest(
    data: Dataset, binning: Binning, codes: Codes, rng: np.random.Generator
) -> tuple[list[forest.RandomTree], Floats]:
    """The trees, and out-of-bag probabilities for each row of `codes`, which starts with the data's."""
    trees, votes = [], np.zeros((codes.shape[1], data.class_count))
    for _ in range(_TREES):
        drawn = rng.integers(len(data), size=min(len(data), _ROWS_PER_TREE))
        draws = np.bincount(drawn, minlength=len(votes))
        weights = draws[: len(data)] * data.weights
        sample = forest.Bootstrap(binning.codes, binning.numeric, data.labels, weights)
        tries = round(len(codes) ** rng.uniform(0.5, 1))
        trees.append(forest.grow(sample, data.class_count, tries, int(rng.integers(2**31))))
        forest.add_votes(trees[-1], codes, np.flatnonzero(draws == 0), votes)
    return trees, votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)


def _candidates(trees: list[forest.RandomTree], widths: Ints) -> CandidateBoxes:
    """The paths to the nodes whose class has the largest margin, taken evenly from the classes."""
    counts = np.vstack([tree.counts for tree in trees])
    depths = np.concatenate([tree.depth for tree in trees])
    labels, margins = counts.argmax(axis=1), 2 * counts.max(axis=1) - counts.sum(axis=1)
    eligible = np.flatnonzero((depths > 0) & (depths <= _MAX_DEPTH))
    ranked = eligible[np.lexsort((-margins[eligible], labels[eligible]))]
    rank_in_class = np.arange(len(ranked)) - np.searchsorted(labels[ranked], labels[ranked])
    chosen = np.zeros(len(counts), dtype=bool)
    chosen[ranked[np.argsort(rank_in_class, kind="stable")[:_MAX_CANDIDATES]]] = True
    by_tree = np.split(chosen, np.cumsum([len(tree.depth) for tree in trees[:-1]]))
    boxes = [forest.paths(t, np.flatnonzero(own), len(widths)) for t, own in zip(trees, by_tree, strict=True)]
    rules = np.column_stack([_expressible(np.vstack(boxes), widths), labels[chosen]])
    distinct = rules[list({rule.tobytes(): i for i, rule in enumerate(rules)}.values())]
    return CandidateBoxes(distinct[:, :-1].copy(), distinct[:, -1].copy())


def _expressible(boxes: Ints, widths: Ints) -> Ints:
    """A branch may take missing values along with others, but a rule's condition takes one kind only."""
    known = boxes & ~(-1 << widths)
    return np.where(boxes == ALL_BINS, ALL_BINS, np.where(known != 0, known, -1 << MISSING))
