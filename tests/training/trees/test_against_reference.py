"""The compiled loops make the choices that the plain reference makes."""

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import dataset
from tests.training.trees import reference
from tests.training.trees.reference import Node, Splitter, by_subset, by_value, cases_of
from whyso.evaluation.folds import held_out
from whyso.training.recipe import Recipe
from whyso.training.trees import binned_data, growing

SEEDS = range(3)


def noisy(seed, rows=70, classes=3, missing=0.1, numbers=10, categories=5):
    """A weighted table. With no classes, its target is a number."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": rng.integers(0, numbers, rows).astype(float),
            "y": rng.integers(0, 10, rows).astype(float),
            "kind": rng.choice(list("abcdefghijkl"[:categories]), rows),
            "flag": rng.choice(["no", "yes"], rows),
        }
    )
    signal = frame.x / numbers + frame.kind.isin(["b", "d"]) * frame.y / 10 + rng.normal(0, 0.3, rows)
    frame = frame.mask(rng.random(frame.shape) < missing)
    frame["target"] = pd.qcut(signal, classes, labels=False).astype(str) if classes else signal
    return dataset(frame, regression=not classes).reweighted(rng.choice([1.0, 1.5, 2.25], rows))


def fit(algorithm, data, **options):
    return Recipe.of(algorithm, options).fit(data)


def check_growth(tree, splitter, cases, node=0):
    assert tree.rows[node] == pytest.approx(reference.weight(cases))
    plain = Node.of(tree, node)
    best = splitter.best_splits(cases) if len(reference.counts(cases)) > 1 else {}
    if not plain.children:
        assert not best
        return
    chosen = reference.grouped(cases, plain.feature, plain.branch_of)
    gains = [reference.gain(splitter.criterion, groups, cases) for groups in (chosen, best[plain.feature][2])]
    assert gains[0] == pytest.approx(gains[1], abs=1e-9)
    for child, part in zip(tree.children(node), plain.partition(cases), strict=True):
        assert tree.share[child] == pytest.approx(reference.weight(part) / reference.weight(cases))
        check_growth(tree, splitter, part, child)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("in_bins", [256, 0], ids=["bins", "sorted"])
@pytest.mark.parametrize(
    ("algorithm", "options", "criterion", "forms", "shape"),
    [
        ("c45", {"subsets": False, "min_leaf": 2}, "gain-ratio", [by_value], {}),
        ("c45", {}, "gain-ratio", [by_value, by_subset], {"missing": 0}),
        ("c45", {"criterion": "gain", "subsets": False, "min_leaf": 3}, "gain", [by_value], {}),
        ("cart", {}, "gini", [by_subset], {"missing": 0, "classes": 2, "numbers": 1000}),
        ("cart", {}, "gini", [by_subset], {"classes": 4, "categories": 2}),
        ("cart", {"criterion": "twoing"}, "twoing", [by_subset], {"missing": 0, "classes": 4}),
        ("cart-regression", {}, "variance", [by_subset], {"missing": 0, "classes": 0}),
        ("cart-regression", {"min_leaf": 4}, "variance", [by_subset], {"classes": 0, "categories": 2}),
    ],
)
def test_every_split_is_a_best_one(algorithm, options, criterion, forms, shape, in_bins, seed, monkeypatch):
    monkeypatch.setattr(binned_data, "_MAX_NUMBERS_IN_BINS", in_bins)
    data, options = noisy(seed, **shape), {"min_leaf": 1} | options
    tree = fit(algorithm, data, prune="none", **options)
    assert tree.size > 3
    check_growth(tree, Splitter(data.schema, criterion, forms, options["min_leaf"]), cases_of(data))


@pytest.mark.parametrize("classes", [2, 0])
def test_ordering_many_categories_finds_the_best_subset(classes):
    data = noisy(0, classes=classes, categories=11, numbers=1, missing=0)
    data.rows[:, [1, 3]] = 0
    tree = fit("cart" if classes else "cart-regression", data, prune="none", max_depth=1, min_leaf=1)
    criterion, cases = "gini" if classes else "variance", cases_of(data)
    chosen = reference.grouped(cases, 2, Node.of(tree).branch_of)
    best, _, _ = Splitter(data.schema, criterion, [by_subset]).split(cases, 2)
    assert reference.gain(criterion, chosen, cases) == pytest.approx(best)


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("confidence", [0.25, 0.4])
def test_pessimistic_pruning_replaces_and_raises_subtrees(confidence, missing):
    raised = []
    for seed in SEEDS:
        data = noisy(seed, rows=150, missing=missing)
        grown = Node.of(fit("c45", data, prune="none", criterion="gain"))
        expected = reference.pessimistically_pruned(grown, cases_of(data), confidence, raised)
        assert expected.size < grown.size
        assert Node.of(fit("c45", data, confidence=confidence, criterion="gain")) == expected
    assert raised


@pytest.mark.parametrize("complexity", [0.005, 0.02, 0.1])
@pytest.mark.parametrize(
    ("algorithm", "classes", "loss"),
    [
        ("cart", 3, reference.errors),
        ("cart-regression", 0, lambda cases: reference.weight(cases) * reference.variance(cases)),
    ],
)
def test_cost_complexity_pruning_cuts_the_weakest_links(algorithm, classes, loss, complexity):
    data = noisy(1, classes=classes, missing=0).reweighted(np.ones(70))
    grown, cases = Node.of(fit(algorithm, data, prune="none")), cases_of(data)
    expected = reference.weakest_links_cut(grown, cases, complexity * loss(cases), loss)
    assert Node.of(fit(algorithm, data, complexity=complexity)) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_reduced_error_pruning_keeps_what_helps_on_held_rows(seed):
    data = noisy(seed, rows=150)
    held = next(held_out(data, 3, 0))
    grown = Node.of(fit("cart", data.subset(~held), prune="none"))

    def label_for(cases):
        counts = reference.counts(cases)
        return max(range(3), key=lambda label: counts[label] + data.schema.target.priors[label])

    expected, _ = reference.reduced(
        grown, cases_of(data.subset(~held)), cases_of(data.subset(held)), label_for
    )
    tree = fit("cart", data, prune="reduced-error")
    assert 1 < expected.size < grown.size
    assert Node.of(tree) == expected
    assert tree.rows[0] == pytest.approx(data.weights.sum())


def test_a_tree_that_outgrows_its_first_capacity_is_the_same_tree(monkeypatch):
    expected = fit("cart", noisy(0), prune="none")
    monkeypatch.setattr(growing, "_MAX_CELLS_AT_FIRST", 8)
    assert Node.of(fit("cart", noisy(0), prune="none")) == Node.of(expected)
