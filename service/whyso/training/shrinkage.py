"""Turns the class counts of leaves and rules into probabilities that hold on new rows.

A leaf or rule was chosen because its training rows look pure, so its own counts overstate what it knows. They
are shrunk by the m-estimate (Cestnik, 1990), as far as trials of the same learner on held-out rows call for.
"""

import math
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from whyso.execution.progress import tracked
from whyso.schema import Floats, Ints, Target
from whyso.tables.datasets.dataset import Dataset
from whyso.training import options as common
from whyso.training.compiled import compiled
from whyso.training.costs import class_costs
from whyso.training.holdout import Holdout

NO_PARENT = -1

_PARENT_ROWS = np.array([0, *2.0 ** np.arange(11)])
_PRIOR_SHARES = np.array([0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1])

_FOLDS = 3
# Together the trials fit this many rows and this share of the table, so that a long table pays little ...
_TRIAL_ROWS, _TRIAL_SHARE = 3000, 0.1
# ... unless a sample would have fewer rows than this outside the commonest class.
_MINORITY_ROWS = 300
# The leeway is at least this. Few held-out rows leave the estimates less sure, and widen it.
_MIN_LEEWAY, _LEEWAY_OF_ONE_ROW = 1.15, 5.0
_BISECTIONS = 10
_CLEAR_LOSS = 1.0  # in standard errors


class ShrinkageOptions(common.Options, frozen=True, kw_only=True):
    shrink: bool = True


class Trial(NamedTuple):
    """A model that was fitted without some rows. Counts are [node, class], and parents come first."""

    target: Target
    parents: Ints
    fitted: Floats
    held: Floats  # zero but in the nodes that answer


class Shrinkage(NamedTuple):
    """At its defaults, this is `Target.smooth`."""

    parent_rows: float = 0.0  # added to each node, in the proportions of its parent or else of the priors
    prior_share: float = 0.0  # of every answer, which is left to the priors
    leeway: float = _MIN_LEEWAY  # the factor by which a probability may move, to keep the label of the counts

    def probabilities(self, target: Target, parents: Ints, counts: Floats) -> Floats:
        counts = np.ascontiguousarray(counts)
        estimates = _m_estimates(parents, counts, target.priors, self.parent_rows)
        shrunk = (1 - self.prior_share) * estimates + self.prior_share * target.priors
        _restore_labels(target, shrunk, _m_estimates(parents, counts, target.priors, 0.0), self.leeway)
        return shrunk


def choose_shrinkage(run_trial: Callable[[Dataset, Dataset], Trial], data: Dataset, seed: int) -> Shrinkage:
    """`run_trial` takes the rows to fit and those held out. A tiny table keeps its counts."""
    trials = [run_trial(fitted, held) for fitted, held in _affordable_folds(Holdout(data, seed))]
    if not trials:
        return Shrinkage()
    shrinkage = _posterior_mean(np.sum([_log_losses(trial) for trial in trials], axis=0))
    held_rows = sum(trial.held.sum() for trial in trials)
    shrinkage = shrinkage._replace(leeway=max(_MIN_LEEWAY, 1 + _LEEWAY_OF_ONE_ROW / math.sqrt(held_rows)))
    return shrinkage._replace(leeway=math.inf) if _new_labels_err(trials, shrinkage) else shrinkage


def _affordable_folds(holdout: Holdout) -> Iterable[tuple[Dataset, Dataset]]:
    affordable = (_TRIAL_ROWS / len(holdout) + _TRIAL_SHARE) * _FOLDS / (_FOLDS - 1)
    count = min(max(int(affordable), 1), _FOLDS)
    sampled = min(max(affordable, _MINORITY_ROWS / max(holdout.minority_rows, 1)), 1)
    return tracked(islice(holdout.folds(_FOLDS, sampled), count), "Estimating probabilities", count)


def _log_losses(trial: Trial) -> Floats:
    """The held-out rows' total loss, as [parent rows, prior share]."""
    priors = trial.target.priors
    # A class that the trial never saw says nothing about shrinkage.
    nodes, labels = np.nonzero(trial.held * priors)
    counts, shares, losses = np.ascontiguousarray(trial.fitted), _PRIOR_SHARES[:, np.newaxis], []
    for parent_rows in _PARENT_ROWS:
        estimates = _m_estimates(trial.parents, counts, priors, parent_rows)[nodes, labels]
        mixed = np.maximum((1 - shares) * estimates + shares * priors[labels], np.finfo(float).tiny)
        losses.append(-(np.log(mixed) * trial.held[nodes, labels]).sum(axis=1))
    return np.array(losses)


def _posterior_mean(losses: Floats) -> Shrinkage:
    """Steadier than the minimum where rows are few, and cautious where the trials found nothing to test."""
    posterior = np.exp(losses.min() - losses)
    posterior /= posterior.sum()
    parent_rows = np.expm1(posterior.sum(axis=1) @ np.log1p(_PARENT_ROWS))
    return Shrinkage(round(float(parent_rows), 1), round(float(posterior.sum(axis=0) @ _PRIOR_SHARES), 3))


def _new_labels_err(trials: list[Trial], shrinkage: Shrinkage) -> bool:
    """Whether the labels that shrinkage changes clearly cost the held-out rows more than the old ones."""
    loss = variance = 0.0
    for target, parents, fitted, held in trials:
        old, new = (
            target.choose(s.probabilities(target, parents, fitted))[0] for s in (Shrinkage(), shrinkage)
        )
        costs, changed = class_costs(target), np.flatnonzero(old != new)
        for labels, sign in (old[changed], 1), (new[changed], -1):
            loss += sign * (held[changed, labels] * costs[labels]).sum()
            variance += (held[changed, labels] * costs[labels] ** 2).sum()
    return bool(loss > _CLEAR_LOSS * np.sqrt(variance))


def _restore_labels(target: Target, shrunk: Floats, counted: Floats, leeway: float) -> None:
    """Moves a node whose label changed back towards its counts until it is restored, if that is near."""
    labels = target.choose(counted)[0]
    changed = np.flatnonzero(target.choose(shrunk)[0] != labels)
    estimates = shrunk[changed]
    right, wrong = counted[changed], estimates
    for _ in range(_BISECTIONS if len(changed) else 0):
        middle = (right + wrong) / 2
        same = (target.choose(middle)[0] == labels[changed])[:, np.newaxis]
        right, wrong = np.where(same, middle, right), np.where(same, wrong, middle)
    close = ((right / leeway <= estimates) & (estimates / leeway <= right)).all(axis=1)
    shrunk[changed[close]] = right[close]


@compiled
def _m_estimates(parents: Ints, counts: Floats, priors: Floats, parent_rows: float) -> Floats:
    """A node without rows takes its parent's estimate."""
    estimates = np.empty(counts.shape)
    for node in range(len(counts)):
        parent = priors if parents[node] == NO_PARENT else estimates[parents[node]]
        weight = counts[node].sum()
        for label in range(len(priors)):
            smoothed = counts[node, label] + priors[label] + parent_rows * parent[label]
            estimates[node, label] = smoothed / (weight + 1 + parent_rows) if weight else parent[label]
    return estimates
