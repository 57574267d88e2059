"""The probabilities of leaves and rules hold on new rows."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from tests.support.tables import dataset, fit_model, textbook
from whyso.models.conditions import all_hold
from whyso.schema import Target
from whyso.training.recipe import Recipe
from whyso.training.shrinkage import NO_PARENT, Shrinkage, Trial, choose_shrinkage

LEARNERS = [
    *((name, {}) for name in ("id3", "c45", "cart", "oner", "cn2", "ripper", "c45rules", "covering")),
    ("cart", {"prune": "none"}),
    ("cn2", {"ordered": False}),
]


def risks(rows, seed, shift=-1.0, *, categorical=False, **target):
    """Training rows and fresh ones. One column of eight raises the risk a little."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows + 20_000, 8)), columns=list("abcdefgh"))
    bad = rng.random(len(table)) < 1 / (1 + np.exp(-shift - 0.6 * table.a))
    table = table.round().astype(str) if categorical else table
    data = dataset(table.assign(y=np.where(bad, "bad", "good")), **target)
    return data.subset(np.arange(rows)), data.subset(np.arange(rows, len(data)))


def log_loss(probabilities, data):
    return -np.log(np.broadcast_to(probabilities, (len(data), 2))[np.arange(len(data)), data.labels]).mean()


@pytest.mark.parametrize(("algorithm", "options"), LEARNERS)
def test_on_noisy_rows_a_model_is_no_worse_than_the_constant(algorithm, options):
    data, fresh = risks(1500, 0, categorical=algorithm == "id3")
    answers = Recipe.of(algorithm, options).fit(data).answer(fresh.rows)
    assert log_loss(answers.probabilities, fresh) < log_loss(data.schema.target.priors, fresh) + 0.003
    assert (answers.predictions == data.schema.target.choose(answers.probabilities)[0]).all()


def test_rules_that_use_up_a_rare_class_leave_the_default_a_real_risk():
    data, fresh = risks(3000, 1, shift=-4.5, positive="bad", threshold=0.03)
    counted, shrunk = (Recipe.of("ripper", {"shrink": shrink}).fit(data) for shrink in (False, True))
    observed = (fresh.labels[shrunk.first_holding(fresh.rows) == shrunk.size - 1] == 0).mean()
    assert [rule.conditions for rule in shrunk.rules] == [rule.conditions for rule in counted.rules]
    assert counted.rules[-1].probabilities[0] < observed / 5
    assert observed / 2 < shrunk.rules[-1].probabilities[0] < observed * 2
    assert max(rule.probabilities[0] for rule in shrunk.rules) < 0.1


def test_a_rule_that_changes_its_label_has_that_labels_accuracy():
    data, _ = risks(1500, 0)
    counted, shrunk = (Recipe.of("cn2", {"shrink": shrink}).fit(data) for shrink in (False, True))
    assert [rule.label for rule in shrunk.rules] != [rule.label for rule in counted.rules]
    for rule in shrunk.rules:
        assert rule.accuracy == (data.labels[all_hold(rule.conditions, data.rows)] == rule.label).mean()


@pytest.mark.parametrize(("algorithm", "options"), LEARNERS)
def test_clean_rows_keep_their_certainty(algorithm, options):
    table = pd.DataFrame({"sky": ["sun", "rain", "snow"] * 100, "plan": ["walk", "read", "read"] * 100})
    probabilities = fit_model(algorithm, table, **options).answer(dataset(table).rows).probabilities
    assert probabilities.max(axis=1).min() > 0.97


def test_a_table_of_counts_is_not_taken_for_a_few_rows():
    table = pd.DataFrame({"cell": np.arange(50).repeat(2).astype(str), "y": ["bad", "good"] * 50})
    data = dataset(table, weights=np.tile([900.0, 100, 100, 900], 25))
    assert Recipe.of("id3").fit(data).answer(data.rows).probabilities.max(axis=1) == approx(0.9, abs=0.01)


def test_a_classroom_table_keeps_its_counts():
    tree = fit_model("id3", textbook("weather"))
    assert tree.values[1] == approx([(0 + 5 / 14) / 5, (4 + 9 / 14) / 5])


def test_the_m_estimate_leans_on_the_parent_and_then_on_the_priors():
    target, parents = Target("y", ("a", "b"), (50.0, 50.0)), np.array([NO_PARENT, 0, 1, 1])
    counts = np.array([[50.0, 50], [27, 3], [3, 0], [0, 0]])
    middle = (27 + 0.5 + 4 * 0.5) / 35
    expected = np.array([0.5, middle, (3 + 0.5 + 4 * middle) / 8, middle])
    assert Shrinkage(4.0, 0.1).probabilities(target, parents, counts)[:, 0] == approx(0.9 * expected + 0.05)


def test_a_label_stays_only_if_it_nearly_holds():
    target, counts = Target("y", ("a", "b"), (10.0, 90.0)), np.array([[8.0, 0], [2, 0]])
    shares = Shrinkage(9.0).probabilities(target, np.full(2, NO_PARENT), counts)[:, 0]
    assert 0.5 < shares[0] < 0.501
    assert shares[1] == approx(0.25)


@pytest.mark.parametrize(("own", "label"), [(40, 1), (20, 0)])
def test_labels_stay_if_held_out_rows_prefer_them_to_the_new_ones(own, label):
    """The first leaf calls for so much shrinkage that the second would take the commonest class."""
    target, parents = Target("y", ("a", "b"), (900.0, 100.0)), np.full(2, NO_PARENT)
    trial = Trial(target, parents, np.array([[3.0, 0], [0, 3]]), np.array([[9000.0, 1000], [20, own]]))
    shrinkage = choose_shrinkage(lambda *_: trial, risks(99, 0)[0], 0)
    assert shrinkage.probabilities(target, parents, trial.fitted)[1].argmax() == label
