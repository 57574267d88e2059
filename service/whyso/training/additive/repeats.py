"""What weights mean as evidence, for learners that merge equal rows and then validate."""

from typing import NamedTuple

import numpy as np

from whyso.schema import Floats, Ints, Mask


class Evidence(NamedTuple):
    """How many rows each row stands for, and its weight on a scale on which 1 is worth one row."""

    rows: Floats
    weights: Floats

    @classmethod
    def of(cls, weights: Floats) -> "Evidence":
        """Whole weights count as repeats. Others are relative, and scaled to Kish's effective sample size."""
        if (weights == np.rint(weights)).all() and weights.sum() < 1e12:
            return cls(weights, weights)
        relative = weights / weights.max()
        return cls(np.ones(len(weights)), relative * relative.sum() / (relative @ relative))


def fold_shares(labels: Ints | Mask, rows: Floats, count: int, seed: int) -> Floats:
    """[fold, row]: stratified folds, in which a row that stands for many is shared out as they would be.

    Held out whole, it would leave only its twins of the other class to learn from.
    """
    order = np.random.default_rng(seed).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    ends = np.append(0, rows[order].cumsum())
    dealt = np.empty((count, len(order)))
    dealt[:, order] = np.diff((ends + np.arange(count)[:, None]) // count)
    return dealt / rows
