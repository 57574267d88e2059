"""What each option does, as a user sees it."""

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import dataset, fit_model, fit_predictor, loans, textbook
from tests.training.trees.reference import Node
from whyso import WhysoError
from whyso.training.recipe import Recipe

PRUNINGS = ["pessimistic", "reduced-error", "cost-complexity"]


def leaves(tree):
    return list(tree.leaf_ids)


@pytest.mark.parametrize("prune", PRUNINGS)
@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_pruning_keeps_the_signal_and_removes_the_noise(algorithm, prune):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.choice(list("abc"), (600, 5)), columns=list("vwxyz"))
    table["label"] = (table.v == "a") ^ (rng.random(600) < 0.1)
    grown, pruned = (fit_model(algorithm, table, prune=way) for way in ("none", prune))
    assert pruned.feature[0] == 0
    assert pruned.size <= grown.size / 4


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_max_depth(depth):
    tree = fit_model("cart", loans(), prune="none", max_depth=depth)
    assert max(level for _, level in tree.walk()) == depth


@pytest.mark.parametrize("least", [5, 40])
def test_min_leaf(least):
    tree = fit_model("cart", loans(missing=0), prune="none", min_leaf=least)
    assert least <= tree.rows[leaves(tree)].min() < 2 * least


def test_min_gain():
    assert fit_model("id3", textbook("weather"), min_gain=0.24).size == 5
    assert fit_model("id3", textbook("weather"), min_gain=0.25).size == 1


def test_more_standard_errors_give_a_smaller_tree():
    assert (
        fit_model("cart", loans(), standard_errors=2).size
        < fit_model("cart", loans(), standard_errors=0).size
    )


def test_c45_groups_values_that_behave_alike_unless_told_not_to():
    table = pd.DataFrame({"day": list("abcdef") * 10, "label": list("xxyxyy") * 10})
    assert fit_model("c45", table).size == 2
    assert fit_model("c45", table, subsets=False).size == 6


def test_many_categories_of_many_classes_are_grouped_by_class():
    table = pd.DataFrame({"code": [f"c{row % 60}" for row in range(600)], "label": list("xyz") * 200})
    assert fit_model("cart", table).size == 3


@pytest.mark.parametrize("rows_per_name", [1, 2])
@pytest.mark.parametrize("algorithm", ["c45", "cart"])
def test_a_column_of_names_does_not_crowd_out_the_real_ones(algorithm, rows_per_name):
    table = loans()
    table.insert(0, "customer", [f"c{row // rows_per_name}" for row in range(len(table))])
    tree = fit_model(algorithm, table)
    assert tree.size > 3
    assert 0 not in tree.used


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_a_split_that_gains_nothing_by_itself_can_lead_to_one_that_does(algorithm):
    table = pd.DataFrame({"a": list("ffTT") * 10, "b": list("fTfT") * 10, "xor": list("fTTf") * 10})
    assert fit_model(algorithm, table, prune="none").size == 4


def test_a_value_that_a_node_never_saw_gets_the_nodes_own_prediction():
    rows = [("in", "red", "no")] * 2 + [("in", "green", "yes")] * 3
    rows += [("out", colour, "maybe") for colour in ("red", "green", "blue") for _ in range(4)]
    model = fit_predictor("id3", pd.DataFrame(rows, columns=["place", "colour", "label"]))
    (result,) = model.explain([{"place": "in", "colour": "blue"}])
    assert result["prediction"] == "yes"
    assert result["explanation"]["paths"][0]["rows"] == 0


@pytest.fixture
def incomplete():
    return pd.DataFrame({"x": [1, 2, 3, 4, 8, 9, None, None, None], "label": list("aaaabbabb")})


def test_fractional_rows_go_down_every_branch(incomplete):
    tree = fit_model("c45", incomplete, prune="none", max_depth=1)
    assert tree.share[1:] == pytest.approx([4 / 6, 2 / 6])
    assert tree.rows == pytest.approx([9, 6, 3])


def test_drop_learns_from_the_complete_rows(incomplete):
    assert fit_model("c45", incomplete, prune="none", missing="drop").rows.tolist() == [6, 4, 2]


def test_drop_says_so_if_no_row_is_complete(incomplete):
    with pytest.raises(WhysoError, match="missing=drop leaves none"):
        fit_model("c45", incomplete.iloc[6:], missing="drop")


def test_mode_imputes_in_training_and_in_prediction():
    table = loans(missing=0.2)
    typical = {
        name: c.median() if c.dtype == float else c.mode()[0] for name, c in table.iloc[:, :-1].items()
    }
    tree = fit_model("cart", table, missing="mode", prune="none")
    assert Node.of(tree) == Node.of(fit_model("cart", table.fillna(typical), prune="none"))
    assert (tree.predict(dataset(table).rows) == tree.predict(dataset(table.fillna(typical)).rows)).all()


@pytest.mark.parametrize(
    ("algorithm", "options"), [("c45", {}), ("c45", {"missing": "mode"}), ("cart", {"complexity": 0.01})]
)
def test_a_weight_counts_as_copies_of_its_row(algorithm, options):
    data, recipe = dataset(loans()), Recipe.of(algorithm, options)
    copies = np.random.default_rng(0).integers(1, 4, len(data))
    weighted = recipe.fit(data.reweighted(copies))
    copied = recipe.fit(data.subset(np.repeat(np.arange(len(data)), copies)))
    assert Node.of(weighted) == Node.of(copied)
    assert weighted.values == pytest.approx(copied.values)


def test_heavy_weights_do_not_split_incomplete_rows_without_end():
    data, recipe = dataset(loans(missing=0.4)), Recipe.of("cart", {"prune": "none"})
    assert recipe.fit(data.reweighted(data.weights * 1e9)).size <= len(data)


@pytest.mark.parametrize("prune", PRUNINGS)
def test_pruning_keeps_a_split_that_matters_only_at_the_threshold(prune):
    risks = ["bad"] * 70 + ["good"] * 130 + ["bad"] * 8 + ["good"] * 392
    table = pd.DataFrame({"group": ["risky"] * 200 + ["safe"] * 400, "risk": risks})
    recipe = Recipe.of("c45", {"prune": prune})
    assert recipe.fit(dataset(table)).size == 1
    tree = recipe.fit(dataset(table, positive="bad", threshold=0.2))
    assert [tree.outcome_text(tree.outcomes[0][leaf]) for leaf in leaves(tree)] == ["bad", "good"]
    assert Recipe.of("c45", {"prune": prune, "class_weight": "balanced"}).fit(dataset(table)).size == 2


@pytest.mark.parametrize(
    ("below", "above"), [(1.0, np.nextafter(1, 2)), (-1.7e308, 1.7e308), (0, 5e-324), (-0.0, 1e-9)]
)
def test_a_threshold_separates_any_two_numbers(below, above):
    table = pd.DataFrame({"x": [below, above] * 10, "label": ["low", "high"] * 10})
    assert below <= fit_model("c45", table).threshold[0] < above


def test_a_very_deep_tree_meets_no_recursion_limit():
    table = pd.DataFrame({"x": range(1500), "label": ["even", "odd"] * 750})
    tree = fit_model("cart", table, prune="none", min_leaf=1)
    assert max(depth for _, depth in tree.walk()) > 1000
    assert (tree.predict(dataset(table).rows) == dataset(table).labels).all()


@pytest.mark.parametrize("prune", ["cost-complexity", "reduced-error"])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-200, 0), (1e90, 0), (1, 1e9)])
def test_a_regression_tree_finds_the_steps_in_any_units(prune, scale, offset):
    x = np.arange(300)
    y = (10.0 * (x // 100) + np.tile([0.3, -0.3], 150)) * scale + offset
    tree = fit_model("cart-regression", pd.DataFrame({"x": x // 2, "y": y}), prune=prune)
    assert (tree.values[leaves(tree), 0] - offset) / scale == pytest.approx([0, 10, 20], abs=1e-4)


def test_a_regression_leaf_of_equal_targets_gives_just_that_number():
    table = pd.DataFrame({"x": range(60), "y": [0.1] * 30 + [0.7] * 30})
    tree = fit_model("cart-regression", table, prune="none")
    assert tree.values[leaves(tree), 0].tolist() == [0.1, 0.7]


@pytest.mark.parametrize("options", [{"prune": "pessimistic"}, {"error_tolerance": 0.1}])
def test_regression_refuses_options_that_count_errors(options):
    with pytest.raises(WhysoError, match="needs classes"):
        Recipe.of("cart-regression", options)


@pytest.mark.parametrize("algorithm", ["c45", "cart"])
def test_a_thousand_classes(algorithm):
    table = pd.DataFrame({"x": np.arange(4000) // 4}).assign(label=lambda table: table.x.astype(str))
    tree = fit_model(algorithm, table, prune="none", max_depth=12)
    assert tree.values.shape[1] == 1000
    assert (tree.predict(dataset(table).rows) == dataset(table).labels).sum() == 4 * tree.size
