import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from tests.support import checker
from tests.support.tables import fit_model, fit_predictor, loans, records_of, textbook
from whyso import Classifier
from whyso.errors import InvalidModel
from whyso.models.bayes.description import likelihoods

CLASSROOM = {"smoothing": 0, "numeric": "gaussian"}


def tax_result(refund, marital_status, income):
    record = {"refund": refund, "marital_status": marital_status, "income": income}
    (result,) = fit_predictor("naive-bayes", textbook("tax"), **CLASSROOM).explain([record])
    checker.check(json.loads(json.dumps(result, allow_nan=False)), record)
    return result


def factors(result, label):
    """The prior, then each value's likelihood."""
    explanation = result["explanation"]
    logs = [explanation["base"][label], *(term["scores"][label] for term in explanation["terms"])]
    return [0 if log is None else math.exp(log) for log in logs]


def test_the_tax_table_of_likelihoods():
    model = fit_model("naive-bayes", textbook("tax"), **CLASSROOM)
    refund, status, income = (
        dict(zip(c.labels, c.figures, strict=True)) for c in likelihoods(model).features
    )
    assert model.priors == approx([0.7, 0.3])
    assert status["Married"][0] == approx(4 / 7)
    assert refund["Yes"][1] == 0
    assert status["Single"][1] == approx(2 / 3)
    assert income["mean"] == approx([110, 90])
    assert np.square(income["standard deviation"]) == approx([2975, 25])


def test_a_zero_count_rules_a_class_out():
    result = tax_result("No", "Married", 120)
    assert factors(result, "No")[-1] == approx(0.0072, abs=5e-5)
    assert factors(result, "Yes")[-1] == approx(1.2e-9, abs=5e-11)
    assert math.prod(factors(result, "No")[1:]) == approx(0.00235, abs=5e-6)
    assert result["explanation"]["scores"]["Yes"] is None
    assert result["probabilities"] == {"No": 1, "Yes": 0}
    assert result["reason"] == "No rather than Yes because of marital_status = Married"


def test_the_single_taxpayer():
    assert tax_result("No", "Single", 100)["probabilities"]["Yes"] == approx(0.7243, abs=5e-5)


def test_a_missing_value_drops_its_factor():
    assert factors(tax_result(None, "Single", None), "Yes") == approx([0.3, 1, 2 / 3, 1])


def test_the_mammal_that_lives_in_water():
    record = {"give_birth": "yes", "can_fly": "no", "live_in_water": "yes", "have_legs": "no"}
    (result,) = fit_predictor("naive-bayes", textbook("mammals"), smoothing=0).explain([record])
    both = [factors(result, label) for label in ("mammals", "non-mammals")]
    assert [math.prod(own[1:]) for own in both] == approx([0.0600, 0.0042], abs=5e-5)
    assert [math.prod(own) for own in both] == approx([0.0210, 0.0027], abs=5e-5)
    assert result["probabilities"]["mammals"] == approx(0.8849, abs=5e-5)


def test_bayes_rule_for_a_stiff_neck():
    """Of 100,000 people, 2 have meningitis, 1 of them with a stiff neck, and 5,000 have a stiff neck."""
    necks = pd.DataFrame({"neck": ["stiff", "fine"] * 2})
    classifier = Classifier("naive-bayes", {"smoothing": 0})
    classifier.fit(necks, ["meningitis"] * 2 + ["other"] * 2, sample_weight=[1, 1, 4_999, 94_999])
    assert classifier.predict_proba(necks)[0, 0] == approx(0.0002)


def test_laplace_smoothing_is_the_default():
    refund, *_ = likelihoods(fit_model("naive-bayes", textbook("tax"))).features
    assert refund.figures == [approx([5 / 9, 4 / 5]), approx([4 / 9, 1 / 5])]


def test_when_every_class_is_ruled_out_the_priors_decide():
    table = pd.DataFrame({"a": list("ppq"), "b": list("ppq"), "y": ["z", "z", "x"]})
    (result,) = fit_predictor("naive-bayes", table, smoothing=0).explain([{"a": "p", "b": "q"}])
    assert result["prediction"] == "z"
    assert result["probabilities"] == approx({"x": 1 / 3, "z": 2 / 3})
    assert result["explanation"]["scores"] == {"x": None, "z": None}
    assert [warning["code"] for warning in result["warnings"]] == ["all_ruled_out"]


def test_bins_find_every_boundary_and_a_split_only_one():
    table = pd.DataFrame({"x": range(90), "y": ["a"] * 40 + ["b"] * 30 + ["a"] * 20})
    assert fit_model("naive-bayes", table).edges.tolist() == [[39.5, 69.5]]
    assert fit_model("naive-bayes", table, numeric="split").edges.tolist() == [[39.5]]


@pytest.mark.parametrize("numeric", ["bins", "gaussian", "split"])
@pytest.mark.parametrize("factor", [1e-12, 1e12])
def test_rescaling_a_column_or_adding_a_constant_one_changes_nothing(numeric, factor):
    def shares(table):
        results = fit_predictor("naive-bayes", table, numeric=numeric).predict(records_of(table))
        return np.array([list(result["probabilities"].values()) for result in results])

    changed = loans().assign(income=loans().income * factor)
    changed.insert(0, "constant", 7.0)
    assert shares(changed) == approx(shares(loans()))


@pytest.mark.parametrize(
    "change",
    [
        {"priors": np.array([0.7, 0.7])},
        {"likelihoods": np.full((4, 2), 0.5)},
        {"deviations": np.zeros((1, 2))},
        {"edges": np.zeros((3, 1))},
        {"offsets": (1.0,)},
        {"offsets": (0.0, math.nan)},
        {"temperature": 0.0},
    ],
)
def test_unsound_fields_are_refused(change):
    with pytest.raises(InvalidModel):
        replace(fit_model("naive-bayes", textbook("tax"), **CLASSROOM), **change)


def echoes(rows, seed):
    """A rare class, and six columns that all repeat one signal."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=rows)
    table = pd.DataFrame(signal[:, None] + rng.normal(0, 0.3, (rows, 6)), columns=list("abcdef"))
    return table, np.where(rng.random(rows) < 1 / (1 + np.exp(3.3 - signal)), "bad", "good")


def test_calibration_brings_the_top_decile_to_its_observed_rate():
    fresh, labels = echoes(20_000, 1)

    def top_decile(**options):
        risks = Classifier("naive-bayes", options).fit(*echoes(5000, 0)).predict_proba(fresh)[:, 0]
        top = np.argsort(-risks)[:2000]
        return risks[top].mean() / (labels[top] == "bad").mean(), risks.mean() / (labels == "bad").mean()

    assert top_decile()[0] > 3
    assert top_decile(calibrate=True) == approx((1, 1), abs=0.2)


def test_calibrated_priors_decide_when_every_class_is_ruled_out():
    table = pd.DataFrame({"a": list("ppq") * 20, "b": list("ppq") * 20, "y": ["z", "z", "x"] * 20})
    record = {"a": "p", "b": "q"}
    (result,) = fit_predictor("naive-bayes", table, smoothing=0, calibrate=True).explain([record])
    checker.check(json.loads(json.dumps(result, allow_nan=False)), record)
    assert result["probabilities"] == approx({"x": 1 / 3, "z": 2 / 3}, abs=0.01)


def test_a_calibrated_table_states_its_offsets_and_temperature():
    model = fit_model("naive-bayes", loans(), calibrate=True)
    assert f"refuse {model.offsets[1]}" in likelihoods(model).note
    assert f"divided by {model.temperature}" in likelihoods(model).note
