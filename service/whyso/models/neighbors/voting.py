"""Which stored rows vote on a query, and how much."""

from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from whyso.models.neighbors.search import TIE, Candidates, row_keys
from whyso.schema import Floats, Ints

Weighting: TypeAlias = Literal["inverse-square", "uniform"]

# A smaller squared distance is an exact match, since its inverse could overflow.
_EXACT = 1e-200


class Votes(NamedTuple):
    """Candidates, with the vote of one row of each example: zero for those that do not vote."""

    examples: Ints
    squared: Floats
    strengths: Floats
    labels: Ints
    totals: Floats


class DistinctExamples:
    """The stored rows, with identical ones merged, so that repeats cost a search nothing.

    Their order does not depend on that of the rows. A mass is a sum of row weights.
    """

    def __init__(self, attributes: Floats, labels: Ints, weights: Floats, class_count: int) -> None:
        self._class_count = class_count
        keys = row_keys(np.column_stack([attributes, labels]))
        self._members = keys.argsort(kind="stable")
        keys = keys[self._members]
        self._starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
        self.first_rows = self._members[self._starts]
        self.row_counts = np.diff(self._starts, append=len(keys))
        self.labels = labels[self.first_rows]
        self.masses = self.totals(weights)

    def __len__(self) -> int:
        return len(self.labels)

    def rows_of(self, examples: Ints) -> tuple[Ints, Ints]:
        """All the rows of these examples, and for each row its example's place in `examples`."""
        counts = self.row_counts[examples]
        owners = np.arange(len(examples)).repeat(counts)
        offsets = self._starts[examples] - (counts.cumsum() - counts)
        return self._members[offsets[owners] + np.arange(len(owners))], owners

    def totals(self, values: Floats) -> Floats:
        """The sum of `values` over each example's rows."""
        return np.add.reduceat(values[self._members], self._starts)

    def per_row(self, values: Floats) -> Floats:
        """Each example's value, for each of its rows."""
        spread = np.empty(len(self._members))
        spread[self._members] = np.repeat(values, self.row_counts)
        return spread

    @cached_property
    def _lightest_first(self) -> Floats:
        return np.cumsum(np.sort(self.masses))

    def depth(self, k: int) -> int:
        """How many examples are sure to weigh as much as k rows."""
        return min(int(self._lightest_first.searchsorted(k)) + 1, len(self))

    def vote(self, candidates: Candidates, k: int, weighting: Weighting) -> Votes:
        """The nearest k rows vote, with all that tie with the last."""
        examples, squared = candidates
        masses, labels, classes = self.masses[examples], self.labels[examples], self._class_count
        lines = np.arange(len(squared))
        short_of_k = (masses[:, :-1].cumsum(axis=1) < k * (1 - TIE)).sum(axis=1)
        # The cap keeps out the filling of a line that never reaches k.
        reach = np.minimum(squared[lines, short_of_k] * (1 + TIE), 1e308)
        voting = squared <= reach[:, np.newaxis]
        if weighting == "uniform":
            strengths = voting.astype(np.float64)
        else:
            exact = squared < _EXACT
            strengths = np.where(exact[:, :1], exact, voting / np.maximum(squared, _EXACT))
        bins = labels + classes * lines[:, np.newaxis]
        totals = np.bincount(bins.ravel(), (strengths * masses).ravel(), classes * len(lines))
        return Votes(examples, squared, strengths, labels, np.asarray(totals, float).reshape(-1, classes))
