import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import whyso as library
from whyso.cli.demo.credit import applications


@pytest.fixture
def trained(whyso):
    table = applications()
    table[:1500].to_csv("loans.csv", index=False)
    table[1500:2500].to_csv("later.csv", index=False)

    def run(algorithm, *flags):
        whyso("train", "loans.csv", "--target", "outcome", "-a", algorithm, "--folds", 0, *flags)

    return run


def answers(version):
    results = library.load(f"models/loans/{version}.whyso").predict(
        pd.read_csv("later.csv").to_dict("records")
    )
    risks = np.array([result["probabilities"]["bad"] for result in results])
    return risks, np.array([result["prediction"] == "bad" for result in results]), results


@pytest.mark.parametrize(
    "algorithm", ["auto", "c45", "ripper", "scorecard", "logistic", "naive-bayes", "knn"]
)
def test_the_next_version_has_the_same_risks_and_cuts_them_at_the_threshold(whyso, trained, algorithm):
    trained(algorithm)
    whyso("cutoff", "loans", "--positive", "bad", "--threshold", 0.12)
    (before, _, _), (risks, flagged, results) = answers(1), answers(2)
    assert (before == risks).all()
    assert (flagged == (risks >= 0.12)).all()
    assert all(result["threshold"] == 0.12 for result in results)


def test_relabelled_rules_say_their_new_class_and_keep_a_true_accuracy(whyso, trained):
    trained("auto")
    printed = whyso("cutoff", "loans", "--threshold", 0.12).stdout
    old, new = (json.loads(whyso("show", f"loans@{n}", "--json").stdout)["rules"] for n in (1, 2))
    changed = [(was, rule) for was, rule in zip(old, new, strict=True) if was["label"] != rule["label"]]
    assert changed
    assert all(f"{rule['id']}: IF" in printed for _, rule in changed if rule["conditions"])
    assert all(rule["accuracy"] == pytest.approx(1 - was["accuracy"]) for was, rule in changed)


def test_costs_give_the_threshold_of_equal_expected_cost_and_the_trade_off(whyso, trained):
    trained("scorecard")
    result = whyso("cutoff", "loans", "later.csv", "--cost-fn", 4, "--cost-fp", 1, "--json")
    saved, (_, flagged, _), bad = (
        json.loads(result.stdout),
        answers(2),
        pd.read_csv("later.csv").outcome == "bad",
    )
    (chosen,) = (line for line in saved["trade_off"] if line["threshold"] == saved["threshold"] == 0.2)
    assert chosen["positive_rate"] == flagged.mean()
    assert chosen["recall"] == flagged[bad].mean()
    assert chosen["cost"] == pytest.approx(4 * (bad & ~flagged).mean() + (flagged & ~bad).mean())
    assert len(saved["trade_off"]) > 4
    assert "flattered" not in result.stderr


def test_max_rate_flags_as_many_as_it_may_and_needs_no_labels(whyso, trained):
    trained("logistic")
    pd.read_csv("later.csv").drop(columns="outcome").to_csv("new.csv", index=False)
    whyso("cutoff", "loans", "new.csv", "--max-rate", 0.15)
    assert answers(2)[1].mean() == 0.15


@pytest.mark.parametrize("positive", ["bad", "good"])
def test_a_score_is_the_lowest_that_passes(whyso, trained, positive):
    trained("scorecard")
    scores = np.array([result["score"] for result in answers(1)[2]])
    score = int(np.sort(scores)[200])
    assert (
        f"{score} or more is good"
        in whyso("cutoff", "loans", "--positive", positive, "--score", score).stdout
    )
    assert (answers(2)[1] == (scores < score)).all()


def test_the_training_rows_are_said_to_flatter(whyso, trained):
    trained("c45")
    assert "flattered" in whyso("cutoff", "loans", "loans.csv", "--threshold", 0.2).stderr


def test_recorded_scores_keep_the_ranking_and_lose_the_old_confusion(whyso, trained):
    trained("logistic", "--folds", 3)
    whyso("cutoff", "loans", "--threshold", 0.2)
    old, new = (json.loads(whyso("show", f"loans@{n}", "--json").stdout)["scores"] for n in (1, 2))
    assert new["cross_validation"]["auc"] == old["cross_validation"]["auc"]
    assert new["cross_validation"]["accuracy"] is None
    assert "AUC" in whyso("show", "loans@2").stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "Give one of"),
        (["--threshold", 0.2, "--score", 500], "Give one of"),
        (["--cost-fn", 5], "go together"),
        (["--cost-fn", "nan", "--cost-fp", 1], "between 0 and 1"),
        (["--threshold", 1.5], "between 0 and 1"),
        (["--max-rate", 0.1], "needs DATA"),
        (["--score", 500], "for a scorecard"),
        (["--threshold", 0.2, "--positive", "bda"], "not one of"),
        (["--threshold", 0.2, "--positive", "good"], "spec refers to 'bad'"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused_and_nothing_is_saved(whyso, trained, flags, cause):
    Path("spec.toml").write_text('[columns.debt_ratio]\nmonotone = "increasing"\n')
    trained("logistic", "--spec", "spec.toml", "--positive", "bad")
    assert cause in whyso("cutoff", "loans", *flags, fails=True).stderr
    assert not Path("models/loans/2.whyso").exists()


def test_written_answers_are_not_overruled(whyso):
    Path("own.rules").write_text("IF age < 18 THEN no ELSE yes")
    whyso("compile", "own.rules")
    assert (
        "A person wrote" in whyso("cutoff", "own", "--positive", "no", "--threshold", 0.1, fails=True).stderr
    )
