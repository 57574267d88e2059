"""Gives a learner's rules probabilities that hold on new rows, and the labels that follow from them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whyso.models.rules.model import RuleList
from whyso.schema import Floats
from whyso.tables.datasets.dataset import Dataset
from whyso.training.rules.lists import VOTE_DECIMALS
from whyso.training.rules.statistics import measured
from whyso.training.shrinkage import NO_PARENT, Shrinkage, ShrinkageOptions, Trial, choose_shrinkage


def fit_and_shrink(
    fit: Callable[[Dataset], RuleList], data: Dataset, options: ShrinkageOptions, seed: int
) -> RuleList:
    """Rules shrink towards the priors: the rows that earlier rules left are themselves a biased sample."""

    def run_trial(fitted: Dataset, held: Dataset) -> Trial:
        model = fit(fitted)
        counts = _class_counts(model, fitted), _answered(model, held)
        return Trial(fitted.schema.target, np.full(model.size, NO_PARENT), *counts)

    model = fit(data)
    if not options.shrink or model.size == 1:
        return model
    shrinkage = choose_shrinkage(run_trial, data, seed)
    return _shrunk(model, data, shrinkage) if shrinkage.parent_rows or shrinkage.prior_share else model


def _shrunk(model: RuleList, data: Dataset, shrinkage: Shrinkage) -> RuleList:
    target, counts = data.schema.target, _class_counts(model, data)
    probabilities = shrinkage.probabilities(target, np.full(model.size, NO_PARENT), counts)
    rules = model.rules
    if model.voting:
        votes = np.round(probabilities * (counts.sum(axis=1, keepdims=True) + 1), VOTE_DECIMALS)
        probabilities = votes / votes.sum(axis=1, keepdims=True)
        rules = tuple(
            replace(rule, votes=tuple(own)) for rule, own in zip(rules, votes.tolist(), strict=True)
        )
    labels = target.choose(probabilities)[0].tolist()
    if labels != [rule.label for rule in rules]:
        # A rule's accuracy is that of its label.
        relabelled = [replace(rule, label=label) for rule, label in zip(rules, labels, strict=True)]
        rules = measured(relabelled, data, voting=model.voting).rules
    pairs = zip(rules, probabilities.tolist(), strict=True)
    return replace(model, rules=tuple(replace(rule, probabilities=tuple(own)) for rule, own in pairs))


def _class_counts(model: RuleList, data: Dataset) -> Floats:
    """Per rule, the class counts of the rows that it decides, or votes on."""
    if model.voting:
        # The rows that no class's rules cover are the oddest, and say nothing of new ones that none covers.
        voters = model.voters(data.rows).T[:-1]
        return np.array([*(data.class_counts(rows) for rows in voters), np.zeros(data.class_count)])
    counts = np.zeros((model.size, data.class_count))
    np.add.at(counts, (model.first_holding(data.rows), data.labels), data.weights)
    return counts


def _answered(model: RuleList, data: Dataset) -> Floats:
    """Per rule, the class counts of the rows that it answers. Voters share a row as they do its answer."""
    if not model.voting:
        return _class_counts(model, data)
    shares = model.voters(data.rows) * model.votes.sum(axis=1)
    shares *= (data.weights / shares.sum(axis=1))[:, np.newaxis]
    return np.array([np.bincount(data.labels, own, data.class_count) for own in shares.T], dtype=np.float64)
