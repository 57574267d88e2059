"""What a forest has to teach a rule list: softer labels, answers between the rows, and rules worth trying."""

from typing import NamedTuple

import numpy as np

from whyso.schema.types import Floats, Ints
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rule_search import forest
from whyso.training.rule_search.binning import Binning
from whyso.training.rule_search.bitsets import ANYTHING, MISSING, Codes
from whyso.training.rule_search.boxes import Lesson, lesson_of

_TREES = 40
_ROWS_PER_TREE = 10_000
# How much of a row's label gives way to the opinion of the trees that did not see it.
_DOUBT = 0.5
_INVENTED_ROWS = 4000
_INVENTED_PER_ROW = 16
# The weight of all invented rows, as a multiple of that of the real ones.
_INVENTED_WEIGHT = 2.0
_MIX = 0.5
_POOL = 1000
_POOL_DEPTH = 8


class Pool(NamedTuple):
    boxes: Ints
    labels: Ints


def teach(data: Dataset, binning: Binning, rng: np.random.Generator) -> tuple[Lesson, Pool]:
    """The lesson's payoffs are in rows: answering every one of its rows perfectly earns about `len(data)`."""
    weights = data.weights / data.weights.mean()
    invented = _crossed(binning.codes, min(_INVENTED_ROWS, _INVENTED_PER_ROW * len(data)), rng)
    codes = np.hstack([binning.codes, invented])
    trees, opinions = _consult_forest(data, binning, codes, rng)
    real, between = np.split(opinions, [len(data)])
    real *= _DOUBT
    real[np.arange(len(data)), data.labels] += 1 - real.sum(axis=1)
    real *= weights[:, np.newaxis]
    between *= min(_INVENTED_WEIGHT * len(data) / len(between), 1)
    opinions *= len(data) / opinions.sum()
    return lesson_of(codes, binning.widths, binning.numeric, opinions), _pool(trees, binning.widths)


def _crossed(codes: Codes, count: int, rng: np.random.Generator) -> Codes:
    """Rows that take some of their values from another row."""
    own, other = (codes.take(rng.integers(codes.shape[1], size=count), axis=1) for _ in range(2))
    return np.where(rng.random(own.shape, dtype=np.float32) < _MIX, other, own)


def _consult_forest(
    data: Dataset, binning: Binning, codes: Codes, rng: np.random.Generator
) -> tuple[list[forest.Sapling], Floats]:
    """Class shares for each row of `codes`, which starts with the data's, by the trees that never saw it."""
    trees, votes = [], np.zeros((codes.shape[1], data.class_count))
    for _ in range(_TREES):
        draws = np.bincount(
            rng.integers(len(data), size=min(len(data), _ROWS_PER_TREE)), minlength=len(votes)
        )
        sample = forest.Sample(binning.codes, binning.numeric, data.labels, draws[: len(data)] * data.weights)
        tries = round(len(codes) ** rng.uniform(0.5, 1))
        trees.append(forest.grow(sample, data.class_count, tries, int(rng.integers(2**31))))
        forest.add_votes(trees[-1], codes, np.flatnonzero(draws == 0), votes)
    return trees, votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)


def _pool(trees: list[forest.Sapling], widths: Ints) -> Pool:
    """The paths to the nodes whose class leads by most, with an even number of places for each class."""
    counts = np.vstack([tree.counts for tree in trees])
    depths = np.concatenate([tree.depth for tree in trees])
    labels, leads = counts.argmax(axis=1), 2 * counts.max(axis=1) - counts.sum(axis=1)
    eligible = np.flatnonzero((depths > 0) & (depths <= _POOL_DEPTH))
    ranked = eligible[np.lexsort((-leads[eligible], labels[eligible]))]
    rank_in_class = np.arange(len(ranked)) - np.searchsorted(labels[ranked], labels[ranked])
    chosen = np.zeros(len(counts), dtype=bool)
    chosen[ranked[np.argsort(rank_in_class, kind="stable")[:_POOL]]] = True
    by_tree = np.split(chosen, np.cumsum([len(tree.depth) for tree in trees[:-1]]))
    boxes = [forest.paths(t, np.flatnonzero(own), len(widths)) for t, own in zip(trees, by_tree, strict=True)]
    rules = np.column_stack([_sayable(np.vstack(boxes), widths), labels[chosen]])
    distinct = rules[list({rule.tobytes(): place for place, rule in enumerate(rules)}.values())]
    return Pool(distinct[:, :-1].copy(), distinct[:, -1].copy())


def _sayable(boxes: Ints, widths: Ints) -> Ints:
    """A branch may take missing values along with others, but a rule's condition takes one kind only."""
    known = boxes & ~(-1 << widths)
    return np.where(boxes == ANYTHING, ANYTHING, np.where(known != 0, known, -1 << MISSING))
