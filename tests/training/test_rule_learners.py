import numpy as np
import pandas as pd
import pytest

from tests.support.tables import dataset, fit_model, loans, textbook
from whyso.errors import InvalidInput
from whyso.execution.progress import watched_by
from whyso.models.conditions import Condition, all_hold
from whyso.training.learners.c45rules import pessimistic_accuracy
from whyso.training.recipe import Recipe
from whyso.training.rules.description_length import DescriptionLength, shortest_subset
from whyso.training.rules.generalising import simplify
from whyso.training.rules.growing import grow_rule
from whyso.training.rules.training_rows import CandidateRule, TrainingRows

LIST_LEARNERS = [
    ("ripper", {}),
    ("ripper", {"order": "quality", "passes": 0}),
    ("cn2", {}),
    ("cn2", {"score": "entropy", "order": "class"}),
    ("cn2", {"ordered": False}),
    ("c45rules", {}),
    ("c45rules", {"order": "class"}),
    ("covering", {}),
    ("covering", {"grow": "specific"}),
    ("covering", {"prune": "none", "order": "quality"}),
]


def planted(rows, seed):
    """Two rules decide the class, and one column is noise."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.integers(0, 20, rows), "noise": rng.random(rows)})
    table["colour"] = rng.choice(["red", "green", "blue"], rows)
    table["y"] = np.select([(table.x > 9) & (table.colour == "red"), table.x < 3], ["a", "b"], "c")
    return table


def equals(data, name, value):
    position = data.schema.positions[name]
    return Condition(position, "=", (data.schema.features[position].values.index(value),))


@pytest.mark.parametrize(("algorithm", "options"), LIST_LEARNERS)
def test_planted_rules_are_found(algorithm, options):
    rules, fresh = fit_model(algorithm, planted(400, 0), **options), dataset(planted(400, 1))
    assert (rules.predict(fresh.rows) == fresh.labels).mean() > 0.97
    assert rules.size <= 12


@pytest.mark.parametrize(("algorithm", "options"), [*LIST_LEARNERS, ("oner", {}), ("auto", {"max_size": 4})])
def test_each_rules_statistics_count_the_training_rows(algorithm, options):
    data = dataset(loans())
    model = Recipe.of(algorithm, options).fit(data)
    for rule in getattr(model, "rules", ()):
        holding = all_hold(rule.conditions, data.rows)
        assert rule.coverage == holding.mean()
        assert rule.accuracy == (data.labels[holding] == rule.label).mean()
    assert model.size > 1


@pytest.mark.parametrize("algorithm", ["ripper", "cn2", "c45rules", "covering"])
def test_class_order_keeps_each_class_together(algorithm):
    labels = [rule.label for rule in fit_model(algorithm, loans(600), order="class").rules[:-1]]
    assert len(labels) > len(set(labels))
    assert labels == sorted(labels, key=labels.index)


def test_ripper_starts_with_the_rarest_class_and_defaults_to_the_commonest():
    table = planted(400, 0)
    rules = fit_model("ripper", table)
    labels = [rules.schema.target.classes[rule.label] for rule in rules.rules]
    assert labels == table.y.value_counts().index[::-1].tolist()


@pytest.mark.parametrize("algorithm", ["ripper", "c45rules", "covering"])
def test_noise_alone_gives_hardly_a_rule(algorithm):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((300, 3))).assign(y=rng.choice(["a", "b"], 300, p=[0.3, 0.7]))
    assert fit_model(algorithm, table).size <= 2


def test_one_r_makes_four_errors_on_the_weather():
    data = dataset(textbook("weather"))
    rules = Recipe.of("oner").fit(data)
    assert (rules.predict(data.rows) != data.labels).sum() == 4
    assert len(rules.used) == 1


def test_a_needless_condition_is_dropped():
    data = dataset(textbook("tax"))
    table, married = TrainingRows(data), equals(data, "marital_status", "Married")
    rule = CandidateRule((equals(data, "refund", "No"), married), data.schema.target.classes.index("No"))
    quality = lambda right, wrong: pessimistic_accuracy(0.25, right, wrong)  # noqa: E731
    assert simplify(table, rule, table.all_rows, quality).body == (married,)


def test_the_pessimistic_error_is_the_binomial_upper_limit():
    assert 1 - pessimistic_accuracy(0.25, np.array(6.0), np.array(0.0)) == pytest.approx(1 - 0.25 ** (1 / 6))


def test_the_shortest_subset_leaves_out_rules_that_add_nothing_or_err():
    data = dataset(planted(400, 0))
    table = TrainingRows(data)
    right, redundant, wrong = (
        CandidateRule((Condition(0, "<=", (bound,)),), 1) for bound in (2.5, 1.5, 12.5)
    )
    assert shortest_subset(DescriptionLength(table, table.all_rows, 1), [redundant, wrong, right]) == [right]


@pytest.mark.parametrize("algorithm", ["ripper", "cn2", "c45rules", "covering", "oner", "auto"])
def test_weights_and_thresholds_raise_the_recall_of_a_rare_class(algorithm):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"amount": rng.integers(0, 10, 1500)})
    fraud = rng.random(1500) < np.where(table.amount > 7, 0.35, 0.01)
    table["y"] = np.where(fraud, "fraud", "fine")

    def recall(options, **settings):
        data = dataset(table, **settings)
        return Recipe.of(algorithm, options).fit(data).predict(data.rows)[fraud].mean()

    assert recall({}) < 0.2
    assert recall({"class_weight": "balanced"}) > 0.8
    assert recall({}, weights=np.where(fraud, 10.0, 1.0)) > 0.8
    assert recall({}, positive="fraud", threshold=0.1) > 0.8


def test_a_wrong_option_is_refused_with_the_right_ones():
    with pytest.raises(InvalidInput, match="did you mean 'order'"):
        Recipe.of("ripper", {"ordr": "class"})
    with pytest.raises(InvalidInput, match="'general', 'specific'"):
        Recipe.of("covering", {"grow": "fast"})


def test_a_search_that_starts_from_a_sample_still_places_thresholds_exactly():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.permutation(30_000), "z": rng.permutation(30_000)})
    table["y"] = (table.x > 12_345) & (table.z <= 20_000)
    data = dataset(table)
    rule = grow_rule(TrainingRows(data), CandidateRule((), 1), np.ones(len(data), dtype=bool), 2)
    assert (all_hold(rule.body, data.rows) == table.y).all()
    assert len(rule.body) == 2


def test_ripper_spends_no_narrow_rule_on_a_long_noisy_class_but_does_on_a_clean_one():
    def narrow_rules(noise):
        """Each row stands for many. The class has a wide region, and a narrow one in which it is certain."""
        rng, x = np.random.default_rng(0), np.arange(6000) // 6
        own = (x > 700) | (x == 300) | (rng.random(6000) < noise) & (x % 2 == 0)
        data = dataset(pd.DataFrame({"x": x, "y": own}), weights=np.full(6000, 100.0))
        return sum(rule.decided < 10 for rule in Recipe.of("ripper").fit(data).rules)

    assert narrow_rules(0) == 1
    assert narrow_rules(0.5) == 0


def test_ripper_reports_each_of_its_long_loops():
    described = set()

    def watcher(steps, description, total):
        described.add(description)
        return steps

    with watched_by(watcher):
        fit_model("ripper", planted(400, 0))
    assert described >= {"Finding rules", "Optimising rules", "Estimating probabilities"}
