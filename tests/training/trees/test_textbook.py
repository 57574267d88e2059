"""The worked values of the classroom tables, from the compiled splitters themselves."""

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import dataset, fit_model, textbook
from tests.training.trees import reference
from whyso import WhysoError
from whyso.models.tree.description import describe
from whyso.training.trees import criteria, growing
from whyso.training.trees.binned_data import bin_data
from whyso.training.trees.histograms import Settings, scratch_for


@pytest.fixture
def gains(monkeypatch):
    """Each column's gain at the root."""

    def measure(frame, criterion=criteria.GAIN):
        data = dataset(frame)
        binned = bin_data(data)
        scratch = scratch_for(binned)
        settings = Settings(criterion, True, False, 1.0, 1, 0.0, 0.0)
        with monkeypatch.context() as patch:
            patch.setattr(growing, "scratch_for", lambda _: scratch)
            growing.grow(binned, settings, np.arange(len(data), dtype=np.uint32), data.weights)
        return dict(zip(frame.columns[:-1], scratch.candidates["gain"].round(4), strict=True))

    return measure


def entropy(gains, labels):
    """All that there is to gain."""
    return gains(pd.DataFrame({"copy": labels, "label": labels}))["copy"]


def root(tree):
    return tree.schema.features[tree.feature[0]].name


def test_an_event_carries_the_negative_log_of_its_probability(gains):
    assert entropy(gains, ["heads", "tails"]) == 1
    assert entropy(gains, list("abcdefgh")) == 3
    assert entropy(gains, list("aabc")) == 0.5 * 1 + 0.5 * 2


def test_the_gain_table(gains):
    table = textbook("gain")
    assert entropy(gains, table.s) == 1
    assert gains(table) == pytest.approx({"v1": 1 - 0.6887, "v2": 1 - 1})
    assert root(fit_model("id3", table)) == "v1"


def test_the_gains_of_the_weather(gains):
    table = textbook("weather")
    assert entropy(gains, table.play) == 0.9403
    assert gains(table) == {"outlook": 0.2467, "temperature": 0.0292, "humidity": 0.1518, "wind": 0.0481}


def test_a_missing_value_multiplies_the_gain_by_the_known_share(gains):
    table = textbook("weather")
    table.loc[11, "outlook"] = None
    assert gains(table)["outlook"] == 0.1990


@pytest.mark.parametrize(("algorithm", "options"), [("id3", {}), ("c45", {}), ("c45", {"criterion": "gain"})])
def test_the_weather_tree(algorithm, options):
    lines = describe(fit_model(algorithm, textbook("weather"), **options)).splitlines()
    assert [line.split("  (")[0] for line in lines] == [
        "outlook = overcast: yes",
        "outlook = rain",
        "|   wind = strong: no",
        "|   wind = weak: yes",
        "outlook = sunny",
        "|   humidity = high: no",
        "|   humidity = normal: yes",
    ]


def test_id3_refuses_a_numeric_column():
    with pytest.raises(WhysoError, match=r"income.*c45.*--nominal"):
        fit_model("id3", textbook("tax"))


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_a_node_within_the_error_tolerance_is_a_leaf(algorithm):
    table = pd.DataFrame({"sign": ["a"] * 35 + ["b"] * 15, "answer": ["no"] * 35 + ["yes"] * 15})
    assert describe(fit_model(algorithm, table, error_tolerance=0.33)).startswith("always no")
    assert fit_model(algorithm, table, error_tolerance=0.3).size == 1
    assert fit_model(algorithm, table, error_tolerance=0.25).size == 2


def test_the_scores_of_the_best_threshold_on_income(gains):
    table = textbook("tax")[["income", "cheat"]]
    assert gains(table, criteria.GINI)["income"] == pytest.approx(0.42 - 0.300)
    assert gains(table, criteria.GAIN)["income"] == 0.2813
    assert gains(table, criteria.TWOING)["income"] == 0.06


@pytest.mark.parametrize(
    ("algorithm", "criterion"), [("c45", "gain"), ("c45", "gain-ratio"), ("cart", "gini"), ("cart", "twoing")]
)
def test_the_best_threshold_on_income(algorithm, criterion):
    tree = fit_model(algorithm, textbook("tax")[["income", "cheat"]], prune="none", criterion=criterion)
    assert tree.threshold[0] == 97.5


def test_gini_isolates_the_largest_class_where_twoing_halves_the_classes():
    labels = pd.Series(list("a" * 40 + "b" * 30 + "c" * 20 + "d" * 10))
    table = pd.DataFrame({"is_a": labels == "a", "a_or_d": labels.isin(["a", "d"]), "label": labels})
    assert root(fit_model("cart", table, criterion="gini")) == "is_a"
    assert root(fit_model("cart", table, criterion="twoing")) == "a_or_d"


def test_gain_favours_many_values_and_gain_ratio_does_not():
    labels = pd.Series(["no", "yes"] * 40)
    table = pd.DataFrame(
        {
            "batch": [f"b{row % 16}" for row in range(80)],
            "sign": labels.shift(2),
            "noise": ["p", "p", "q", "q"] * 20,
            "y": labels,
        }
    )
    assert root(fit_model("c45", table, criterion="gain", subsets=False)) == "batch"
    assert root(fit_model("c45", table, subsets=False)) == "sign"


def test_the_reference_gives_quinlans_error_limits():
    assert [round(reference.estimated_errors(size, 0) / size, 3) for size in (6, 9, 1)] == [
        0.206,
        0.143,
        0.75,
    ]
