"""The steps that a card is built from. Each raises a feature's points on one side of a cut."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from whyso.schema import Floats, Ints, Mask
from whyso.training.scorecard.prebinning import Prebins
from whyso.training.scorecard.quadratic import Quadratic
from whyso.training.scorecard.sample import Sample
from whyso.training.scorecard.shapes import Curve, directions


class Effects(NamedTuple):
    """A feature's log-odds against the positive class: for each fine bin, and for null if it has a bin."""

    prebins: Prebins
    known: Floats
    null: float | None


@dataclass(frozen=True, eq=False)
class Steps:
    """A step's height may not be negative, which is all it takes to keep a feature's shape. Only a null's
    step is `unsigned`.

    A feature takes `first_lines` of the card with its first step, and each step takes its own `lines`.
    Steps that clash would leave too small a bin between them.
    """

    sample: Sample
    owners: Ints  # each step's feature
    effects: Floats  # [step, slot]
    unsigned: Mask
    clashes: Mask  # [step, step]
    lines: Ints
    first_lines: Ints  # [feature]

    @classmethod
    def of(cls, sample: Sample, teacher: Floats, loss: Quadratic, weights: Floats) -> "Steps":
        """Takes each feature's shape, and the order of its categories, from the teacher's coefficients."""
        places, curvatures = np.arange(len(sample.prebins)), sample.by_slot(loss.hessian.diagonal()[:-1])
        curvatures[places, sample.commonest] = loss.hessian[-1, -1] - curvatures.sum(axis=1)
        totals = sample.totals(weights).clip(1e-9)
        curves = (
            sample.by_slot(teacher),
            curvatures.clip(1e-9),
            sample.totals(weights * sample.good) / totals,
            totals,
        )
        owners, effects, unsigned, clashes, lines, first_lines = [], [], [], [], [], []
        for place, prebins in enumerate(sample.prebins):
            curve = Curve(*(own[place, : prebins.count] for own in curves))
            known, clashing = _between_bins(prebins, curve, sample.sizes[:, place])
            # Nulls get a bin if there are enough of them, and enough other rows to differ from.
            rows = sample.sizes[0, place]
            nulls = int(min(rows[-1], rows[:-1].sum()) >= 1)
            own_cuts = bool(prebins.feature.bins)
            owners += [place] * (len(known) + nulls)
            effects += [known, np.eye(nulls, sample.width, sample.width - 1)]
            unsigned += [False] * len(known) + [True] * nulls
            clashes += [clashing, np.eye(nulls, dtype=bool)]
            lines += [int(not own_cuts)] * len(known) + [0] * nulls
            first_lines.append((prebins.count if own_cuts else 1) + nulls)
        return cls(
            sample,
            np.array(owners, dtype=np.int64),
            np.vstack(effects),
            np.array(unsigned, dtype=bool),
            block_diag(*clashes),
            np.array(lines, dtype=np.int64),
            np.array(first_lines),
        )

    @cached_property
    def coefficients(self) -> Any:
        """[step, column], sparse: each step in the sample's design."""
        sample, places = self.sample, np.arange(len(self.owners))
        relative = self.effects - self.effects[places, sample.commonest[self.owners], None]
        steps, slots = (relative * sample.free[self.owners]).nonzero()
        cells = steps, sample.columns[self.owners[steps], slots]
        return sparse.csr_array((relative[steps, slots], cells), (len(places), sample.design.shape[1]))

    def coefficients_of(self, chosen: list[int], heights: Floats) -> Floats:
        every = np.zeros(len(self.owners))
        every[chosen] = heights
        return np.asarray(every @ self.coefficients)

    def size(self, chosen: list[int]) -> int:
        opened = list(set(self.owners[chosen].tolist()))
        return int(self.lines[chosen].sum() + self.first_lines[opened].sum())

    def by_feature(self, chosen: list[int], heights: Floats) -> list[Effects]:
        owners, scaled, found = self.owners[chosen], self.effects[chosen] * heights[:, None], []
        for place in np.unique(owners).tolist():
            prebins, total = self.sample.prebins[place], scaled[owners == place].sum(axis=0)
            null = total.item(-1) if self.unsigned[self.owners == place].any() else None
            slots, good = self.sample.slots[place], self.sample.good
            classes = np.array([np.bincount(slots[own], minlength=len(total)) for own in (good, ~good)])
            known = _level_where_pure(total[: prebins.count], classes, prebins.feature.numeric)
            found.append(Effects(prebins, known, null))
        return found


def _level_where_pure(effects: Floats, classes: Ints, numeric: bool) -> Floats:
    """Neighbouring bins that hold only one and the same class get the effect of the largest of them.

    Nothing tells them apart but the teacher's smoothness. `classes` counts rows as [class, slot].
    """
    order = np.arange(len(effects)) if numeric else np.argsort(effects, kind="stable")
    bins = np.split(order, np.flatnonzero(np.diff(effects[order])) + 1)
    level = effects.copy()
    for held, run in groupby(bins, lambda slots: [own[slots].any() for own in classes]):
        if not all(held):
            pure = list(run)
            level[np.concatenate(pure)] = effects[max(pure, key=lambda slots: classes[:, slots].sum())[0]]
    return level


def _between_bins(prebins: Prebins, curve: Curve, sizes: Floats) -> tuple[Floats, Mask]:
    """One feature's steps as [step, slot], and which of them clash."""
    count = prebins.count
    if prebins.feature.numeric:
        order, signs = np.arange(count), directions(prebins.feature.monotone, curve)
    else:
        order, signs = np.argsort(curve.effects.round(9), kind="stable"), np.ones(count - 1)
    reached = sizes[:, order].cumsum(axis=1)
    below, above = reached[:, :-1], reached[:, -1:] - reached[:, :-1]
    # A user's own cuts are all on the card, however few rows lie between them.
    smallest = 1e-8 if prebins.feature.bins else 1 - 1e-8
    cuts = np.flatnonzero(np.minimum(below, above).min(axis=0) >= smallest)
    clashes = np.abs(below[:, cuts, None] - below[:, None, cuts]).min(axis=0) < smallest
    # A step averages 0 over the known values, so that a null scores the average until it gets its own step.
    steps = np.zeros((len(cuts), sizes.shape[1]))
    steps[:, order] = (np.arange(count) > cuts[:, None]) - above[0, cuts, None] / reached[0, -1]
    return steps * signs[cuts, None], clashes
