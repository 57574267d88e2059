"""evaluate's figures and report, and diff on a labelled table."""

import hashlib
import html
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats
from sklearn import metrics

from tests.support.pages import MARKUP, VARIANTS, ladder_file, marked_up_loans, model_file
from tests.support.tables import defaults, records_of
from whyso import load
from whyso.tables import table as chunking

NEW = defaults(seed=1)
BAD = NEW.outcome == "bad"


@pytest.fixture
def fit(whyso):
    defaults().to_csv("credit.csv", index=False)
    NEW.to_csv("new.csv", index=False)

    def run(*flags, algorithm="naive-bayes"):
        return whyso(
            "train", "credit.csv", "--target", "outcome", "--ignore", "region", "-a", algorithm, *flags
        )

    run("--folds", 0)
    return run


def printed(whyso, *arguments, **how):
    return json.loads(whyso(*arguments, "--json", **how).stdout)


def answers(version=1):
    results = load(f"models/credit/{version}.whyso").predict(records_of(NEW))
    return pd.DataFrame(
        {"bad": own["prediction"] == "bad", "risk": own["probabilities"]["bad"]} for own in results
    )


def words(page):
    body = Path(page).read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def test_the_figures_are_those_of_the_models_answers_however_the_table_is_chunked(whyso, fit, monkeypatch):
    NEW.to_json("new.jsonl", orient="records", lines=True)
    found, given = (
        printed(whyso, "evaluate", "credit", "new.csv", "--by", "region", "--by", "home"),
        answers(),
    )
    assert found["gini"] == approx(2 * metrics.roc_auc_score(BAD, given.risk) - 1)
    assert (found["positive"], found["training_rows"]) == ("bad", False)
    assert list(found["intervals"]) == ["accuracy", "auc", "gini", "ks", "log_loss"]
    rates = {
        own["value"] or "null": own["positive_rate"] for own in found["groups"] if own["column"] == "region"
    }
    assert rates == approx(given.bad.groupby(NEW.region.fillna("null")).mean().to_dict())
    monkeypatch.setattr(chunking, "_CELLS_IN_A_CHUNK", 70)
    assert printed(whyso, "evaluate", "credit", "new.jsonl", "--by", "region", "--by", "home") == found


def test_the_text_names_the_best_group_and_those_too_small(whyso, fit):
    result = whyso("evaluate", "credit", "new.csv", "--by", "region")
    assert re.search(r"AUC +0\.\d+ +0\.\d+ to 0\.\d+ +0\.500", result.stdout)
    for part in "base rate", "isle *", "(null)", "the best group, region = ", "Too small to judge":
        assert part in result.stdout
    assert "The positive class is bad" in result.stderr
    assert "training rows" not in result.stderr
    assert "these are the training rows" in whyso("evaluate", "credit", "credit.csv").stderr


def test_groups_merge_spellings_and_sort_numbers(whyso, fit):
    table = NEW[:6].assign(sex=["F", " f", "M", "?", "", "m"], age=["30", "9", "30.0", "NA", "100", "9"])
    found = printed(
        whyso, "evaluate", "credit", "-", "--by", "sex", "--by", "age", stdin=table.to_csv(index=False)
    )
    counts = [(own["value"], own["rows"]) for own in found["groups"]]
    assert counts == [("F", 2), ("M", 2), (None, 2), ("9", 2), ("30", 2), ("100", 1), (None, 1)]


def test_a_weight_counts_as_copies_in_scores_and_as_one_row_in_counts(whyso, fit):
    weights = np.arange(len(NEW)) % 4
    NEW.assign(w=weights).to_csv("weighted.csv", index=False)
    NEW.loc[NEW.index.repeat(weights)].to_csv("copies.csv", index=False)
    weighted = printed(whyso, "evaluate", "credit", "weighted.csv", "--weight", "w")
    copies = printed(whyso, "evaluate", "credit", "copies.csv")
    for name in "auc", "ks", "brier", "accuracy", "log_loss", "base_rate":
        assert weighted[name] == approx(copies[name])
    assert weighted["rows"] == 300
    assert weighted["intervals"]["auc"][0] < copies["intervals"]["auc"][0]


def test_the_other_class_can_be_the_positive_one(whyso, fit):
    found = printed(whyso, "evaluate", "credit", "new.csv", "--positive", "GOOD", "--report", "r.html")
    assert found["average_precision"] == approx(metrics.average_precision_score(~BAD, 1 - answers().risk))


def test_written_rules_are_judged_on_labels_that_are_none_of_their_answers(whyso, fit):
    whyso("compile", "-", "--name", "gate", stdin="IF income < 25 THEN decline\nELSE approve")
    flags = "--target", "outcome", "--positive", "bad", "--adverse", "decline", "--by", "region"
    found, declined = (
        printed(whyso, "evaluate", "gate", "new.csv", *flags, "--report", "r.html"),
        NEW.income < 25,
    )
    expected = {"outcome": "decline", "rows": declined.sum(), "share": declined.mean()}
    assert found["outcomes"][1] == approx(expected | {"observed": BAD[declined].mean()})
    assert (found["accuracy"], found["auc"], found["training_rows"]) == (None, None, None)
    assert found["groups"][1]["false_positive_rate"] == approx(
        declined[~BAD & (NEW.region == "north")].mean()
    )
    assert "training rows is unknown" in words("r.html")


def test_a_column_that_the_model_does_not_read_may_hold_anything(whyso, fit):
    fit("--folds", 0, "--promote", algorithm="oner")
    found = printed(whyso, "evaluate", "credit", "-", stdin=NEW.assign(age="old").to_csv(index=False))
    assert found == printed(whyso, "evaluate", "credit", "new.csv")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--by", "regoin"], "did you mean 'region'"),
        (["--by", "serial"], "over 1,000 values"),
        (["--adverse", "decline"], "adverse answer 'decline' is not one of 'bad', 'good'"),
        (["--positive", "awful"], "positive class 'awful'"),
        (["--weight", "income"], "The weight on line"),
        (["--report", "wide.csv"], "left as it is"),
        (["--report", "nowhere/r.html"], "no folder"),
    ],
)
def test_bad_flags_are_refused_by_name(whyso, fit, flags, cause):
    pd.concat([NEW] * 3).assign(serial=range(1200)).to_csv("wide.csv", index=False)
    assert cause in whyso("evaluate", "credit", "wide.csv", *flags, fails=True).stderr


def test_the_report_holds_the_evidence(whyso, fit):
    fit("--folds", 2, "--promote", "--threshold", 0.3, algorithm="scorecard")
    NEW.assign(income=NEW.income * 2, home=NEW.home.replace("rent", "boat")).to_csv("later.csv", index=False)
    found = printed(whyso, "evaluate", "credit", "later.csv", "--by", "region", "--report", "r.html")
    text, (low, high) = words("r.html"), found["intervals"]["auc"]
    checksums = (
        hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in ("models/credit/2.whyso", "later.csv")
    )
    for part in (
        f"AUC {found['auc']:.3f} {low:.3f} to {high:.3f}",
        *checksums,
        *("These are not the training rows", "ROC", "Gains", "Calibration", "Deciles", "as it answers"),
        *("from probability 0.3 up", "Subgroups by region", "Base points", "seed 0", "pdo=20"),
        *("not features: region", "Categories not seen in training"),
    ):
        assert part in text
    assert re.search(r"income [\d.]+% large \d", text)
    assert re.search(r"age [\d.]+% 0\.0", text)
    whyso("evaluate", "credit", "credit.csv", "--report", "r.html")
    assert "These are the training rows" in words("r.html")


@pytest.mark.parametrize(
    ("flags", "method", "parts"),
    [
        (["--folds", 3], "cross_validation", ["Cross-validated on the training rows", "Set aside serial"]),
        (["--folds", 2, "--time", "serial"], "cross_validation", ["in order of serial", "Period by period"]),
        (["--test", "new.csv"], "test", ["rows of new.csv", "These are not the training rows"]),
        (["--folds", 0], None, ["These are the training rows"]),
    ],
)
def test_train_reports_on_the_best_rows_that_it_has(fit, flags, method, parts):
    months = [f"{2000 + row // 12}-{row % 12 + 1:02}" for row in range(400)]
    defaults().assign(serial=months).to_csv("credit.csv", index=False)
    saved, text = json.loads(fit(*flags, "--report", "r.html", "--json").stdout), words("r.html")
    for part in (*parts, saved["sha256"], "Using 400 rows", "Calibration"):
        assert part in text
    assert "Saved" not in text
    if method:
        assert f"AUC {saved['scores'][method]['auc']:.3f}" in text


def test_a_policys_report_has_its_outcomes_and_its_model(whyso, fit):
    rules = """LET risk = probability(credit@1, bad)
    IF home = boat THEN refer
    IF risk >= 0.3 THEN decline
    ELSE approve"""
    whyso("compile", "-", "--name", "lending", "--new", "boat", stdin=rules)
    NEW.replace({"car": "yacht", "rent": "tent"}).to_csv("later.csv", index=False)
    flags = "--adverse", "decline", "--by", "region", "--unseen", "other", "--report", "r.html"
    found = printed(whyso, "evaluate", "lending", "later.csv", *flags)
    approved, declined, _ = found["outcomes"]
    assert approved["observed"] < found["base_rate"] < declined["observed"]
    assert all(part in words("r.html") for part in ("Outcomes", "answered decline", "Its copy of credit@1"))
    assert found["training_rows"] is False
    assert printed(whyso, "evaluate", "lending", "credit.csv")["training_rows"]
    assert "<summary>Its copy of " in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", VARIANTS)
def test_every_kinds_report_keeps_users_text_as_text(whyso, kind):
    Path("m.whyso").write_bytes(model_file(kind))
    marked_up_loans().to_parquet("rows.parquet")
    whyso("evaluate", "m.whyso", "rows.parquet", "--by", f"purpose{MARKUP}", "--report", "r.html")
    page = Path("r.html").read_text(encoding="utf-8")
    assert not re.search("<(script|img|link)|https?:|url\\(", page)
    assert MARKUP in words("r.html")


@pytest.mark.parametrize(("splits", "as_text"), [(40, False), (80, True)])
def test_the_report_has_every_leaf_of_a_tree(whyso, splits, as_text):
    Path("m.whyso").write_bytes(ladder_file(splits))
    whyso("evaluate", "m.whyso", "-", "--report", "r.html", stdin="x,y\n0,a\n1,b\n")
    assert f"L{splits + 1}" in words("r.html")
    assert ("How it answers" in words("r.html")) == as_text
    assert "<details>" not in Path("r.html").read_text(encoding="utf-8")


def test_diff_compares_scores_and_swaps(whyso, fit):
    fit("--folds", 0, algorithm="oner")
    found, old, new = printed(whyso, "diff", "credit@1", "credit@2", "new.csv"), answers(1), answers(2)

    def gain(rows):
        return np.diff([metrics.roc_auc_score(BAD[rows], own.risk[rows]) for own in (old, new)]).item()

    auc, everyone = found["scores"]["auc"], np.arange(len(NEW))
    drawn = stats.bootstrap([everyone], gain, n_resamples=200, method="percentile", random_state=0)
    assert (auc["difference"], auc["new"] - auc["old"]) == approx((gain(everyone),) * 2)
    assert auc["interval"] == approx(list(drawn.confidence_interval), abs=0.015)
    paired = stats.ttest_rel((new.bad == BAD) * 1, (old.bad == BAD) * 1).confidence_interval()
    assert found["scores"]["accuracy"]["interval"] == approx(list(paired), abs=5e-4)
    for key, rows in ("swapped_in", old.bad & ~new.bad), ("swapped_out", new.bad & ~old.bad):
        assert found[key] == approx({"rows": rows.sum(), "observed": BAD[rows].mean(), "adverse": "bad"})
    assert "Swapped in (no longer bad)" in whyso("diff", "credit@1", "credit@2", "new.csv").stdout


def test_a_model_does_not_differ_from_itself(whyso, fit):
    found = printed(
        whyso, "diff", "credit", "credit", "-", stdin=NEW.rename(columns={"outcome": "OUTCOME"}).to_csv()
    )
    assert found["scores"]["auc"]["interval"] == [0, 0]
    assert found["swapped_in"] == {"rows": 0, "observed": None, "adverse": "bad"}


@pytest.mark.parametrize(
    "table", [NEW.drop(columns="outcome"), NEW.assign(outcome=None), NEW.assign(outcome="tbd")]
)
def test_diff_needs_labels_only_if_it_is_asked_about_them(whyso, fit, table):
    table.to_csv("new.csv", index=False)
    assert "scores" not in printed(whyso, "diff", "credit", "credit", "new.csv")
    assert "labels" in whyso("diff", "credit", "credit", "new.csv", "--target", "outcome", fails=True).stderr
