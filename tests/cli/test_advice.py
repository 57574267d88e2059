"""What train and compare say of a model's worth."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture
def risks(whyso):
    """Writes a table in which eight columns each add a little to a risk of about 10%."""

    def write(strength):
        rng = np.random.default_rng(0)
        table = pd.DataFrame(rng.normal(size=(2000, 8)).round(2)).add_prefix("x")
        bad = rng.random(len(table)) < expit(-2.5 + strength * table.sum(axis=1))
        table.assign(y=np.where(bad, "bad", "good")).to_csv("risks.csv", index=False)
        return "risks.csv"

    return write


def test_two_classes_lead_with_the_ranking_beside_the_base_rate(train, risks):
    printed = train("-a", "logistic", "--folds", 3, data=risks(0.5))
    (line,) = (line for line in printed.stdout.splitlines() if line.startswith("Cross-validated"))
    assert line.index("AUC") < line.index("log loss") < line.index("base rate")
    assert "Warning" not in printed.stderr
    assert "scorecard" not in printed.stderr


@pytest.mark.parametrize("algorithm", ["auto", "naive-bayes"])
def test_a_model_of_noise_is_no_better_than_a_constant(train, risks, algorithm):
    told = train("-a", algorithm, "--folds", 3, data=risks(0)).stderr
    assert "no better than a constant" in told
    assert "whyso compare" in told
    assert "scorecard" not in told


def test_the_remedy_for_a_class_that_is_never_answered_works(train, risks):
    flags = "-a", "auto", "-o", "max_size=3"
    told = train(*flags, data=risks(0.25)).stderr
    assert "never answers bad" in told
    remedy = told.rpartition(" give ")[2].partition(" to `")[0].split()
    assert "Warning" not in train(*flags, *remedy, data="risks.csv").stderr


def test_a_clearly_better_scorecard_is_named(train, risks):
    told = train("-a", "auto", "-o", "max_size=3", "--folds", 3, data=risks(0.5)).stderr
    assert "A scorecard would do better" in told


def test_compare_prints_by_log_loss_and_keeps_the_order_of_its_json(whyso, risks):
    command = "compare", risks(0.3), "--target", "y", "--positive", "bad", "--folds", 3
    command += "-a", "oner", "-a", "logistic", "-a", "perceptron"

    def results(*flags):
        return json.loads(whyso(*command, "--json", *flags).stdout)["results"]

    accuracies = [result["accuracy"] for result in results()]
    assert accuracies == sorted(accuracies, reverse=True)
    aucs = [result["auc"] for result in results("--sort", "auc")]
    assert aucs == sorted(aucs, reverse=True)
    by_loss = results("--sort", "log-loss")
    assert by_loss[0]["log_loss"] < by_loss[1]["log_loss"] < by_loss[2]["log_loss"]
    _, header, *lines, constant = whyso(*command).stdout.splitlines()
    assert [line.split()[0] for line in lines] == [result["algorithm"] for result in by_loss]
    assert "AUC" in header
    assert constant.startswith("A constant has log loss")
