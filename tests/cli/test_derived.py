"""Derived features, dates and unknown categories, through the commands."""

import io
import json
from pathlib import Path

import joblib
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from tests.support import checker
from tests.support.applications import SPEC_TEXT, applications
from tests.support.tables import records_of
from whyso import load

TABLE = applications()
DATES = ["opened_on", "applied_on"]


@pytest.fixture
def train(whyso):
    TABLE.to_csv("loans.csv", index=False)
    Path("spec.toml").write_text(SPEC_TEXT)
    return lambda *flags, data="loans.csv": whyso(
        "train", data, "--target", "outcome", "-a", "ripper", *flags
    )


def answers(whyso, *arguments):
    return [json.loads(line) for line in whyso("predict", *arguments, "--json").stdout.splitlines()]


def respelled(pattern):
    return TABLE.assign(**{name: pd.to_datetime(TABLE[name]).dt.strftime(pattern) for name in DATES})


def test_every_format_gives_the_same_model_and_answers(whyso, train):
    typed = TABLE.assign(**{name: pd.to_datetime(TABLE[name]) for name in DATES})
    typed.to_excel("loans.xlsx", index=False)
    zoned = typed.applied_on.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    typed.assign(opened_on=typed.opened_on.dt.date, applied_on=zoned).to_parquet("loans.parquet")
    respelled("%d.%m.%Y").to_csv("german.csv", index=False, sep=";", decimal=",")
    respelled("%m/%d/%y").to_csv("american.csv", index=False)
    results = []
    for data in "loans.csv", "loans.xlsx", "loans.parquet", "german.csv", "american.csv":
        train("--spec", "spec.toml", "--name", "m", "--folds", 0, data=data)
        results.append(answers(whyso, "m@1", data, "--explain"))
    assert len({file.read_bytes() for file in Path("models/m").glob("*.whyso")}) == 1
    assert results[1:] == results[:-1]
    for result, record in zip(results[0], records_of(TABLE), strict=True):
        checker.check(result, record)


def test_an_ambiguous_date_needs_the_flag(whyso, train):
    train("--spec", "spec.toml")
    Path("new.csv").write_text("amount,income,home,opened_on,applied_on\n1,1,own,01/01/2024,01/02/2024\n")
    assert "'applied_on', line 2" in whyso("predict", "loans", "new.csv", fails=True).stderr
    for order, days in ("day-first", 31), ("month-first", 1):
        (result,) = answers(whyso, "loans", "new.csv", "--explain", "--dates", order)
        assert result["explanation"]["derived"][1]["value"] == days


def test_the_notice_that_sets_a_date_aside_shows_how_to_use_it(train):
    assert 'under [derived], month = "month(opened_on)"' in train().stderr


def test_train_warns_where_monotone_does_not_pass_through_a_ratio(whyso, train):
    Path("spec.toml").write_text(f'{SPEC_TEXT}[columns.income]\nmonotone = "decreasing"')
    said = train("--spec", "spec.toml", "--positive", "bad", "-a", "cart").stderr
    assert "need not be monotone in 'income'" in said


def test_the_target_cannot_be_derived_from(whyso, train):
    Path("spec.toml").write_text('[derived]\nleak = "outcome * 1"')
    refusal = whyso("train", "loans.csv", "--target", "outcome", "--spec", "spec.toml", fails=True)
    assert "reads 'outcome', which is the target" in refusal.stderr


def test_the_other_commands_take_a_model_with_derived_features(whyso, train):
    train("--spec", "spec.toml", "-a", "logistic")
    table = "loans.csv", "--target", "outcome", "--spec", "spec.toml"
    assert "cart" in whyso("compare", *table, "-a", "cart", "-a", "oner").stdout
    whyso("distill", "loans", "loans.csv", "--name", "student")
    assert "= amount / income" in whyso("show", "student").stdout
    whyso("diff", "loans", "student", "loans.csv")
    whyso("evaluate", "student", "loans.csv")
    assert "'loan_to_income' is derived" in whyso("export", "student", "--format", "pmml", fails=True).stderr
    Path("written.rules").write_text("IF loan_to_income > 4.5 THEN bad\nELSE good")
    expected = ["bad" if 0 < 4.5 * row.income < row.amount else "good" for row in TABLE.itertuples()]
    for flags in ("--data", *table), ("--spec", "spec.toml"):
        whyso("compile", "written.rules", *flags)
        assert [own["prediction"] for own in answers(whyso, "written", "loans.csv")] == expected


@pytest.mark.parametrize("estimator", [LogisticRegression(max_iter=500), DecisionTreeClassifier(max_depth=3)])
def test_an_import_computes_the_columns_that_were_prepared_for_it(whyso, estimator):
    table = TABLE.dropna().query("income > 0")
    days = (pd.to_datetime(table.applied_on) - pd.to_datetime(table.opened_on)).dt.days
    prepared = pd.DataFrame(
        {
            "account_days": days,
            "home": table.home,
            "loan_to_income": table.amount / table.income,
            "income": table.income,
        }
    )
    columns = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    joblib.dump(original := make_pipeline(columns, estimator).fit(prepared, table.outcome), "theirs.joblib")
    Path("spec.toml").write_text(SPEC_TEXT)
    whyso("import", "theirs.joblib", "--trust", "--spec", "spec.toml")
    results = load("models/theirs/1.whyso").predict(records_of(table))
    assert [own["probabilities"]["bad"] for own in results] == pytest.approx(
        original.predict_proba(prepared)[:, 0]
    )


@pytest.fixture
def flights(whyso):
    """A flight without a tail number was cancelled."""
    rows = [f"N{row % 40},flew" if row % 5 != row % 7 else ",cancelled" for row in range(700)]
    Path("flights.csv").write_text("\n".join(["tail,status", *rows]))
    Path("new.csv").write_text("tail,note\nN1,a\nN999,b\n,c\n")
    return lambda *flags: whyso("train", "flights.csv", "--target", "status", "-a", "ripper", *flags).stderr


def test_train_suggests_other_and_predict_keeps_to_it(whyso, flights):
    def predictions(*flags):
        return [own["prediction"] for own in answers(whyso, "flights", "new.csv", *flags)]

    assert "Warning: R1 asks whether tail is missing" in flights()
    assert predictions() == ["flew", "cancelled", "cancelled"]
    assert predictions("--unseen", "other") == ["flew", "flew", "cancelled"]
    Path("spec.toml").write_text('[columns.tail]\nunseen = "other"')
    assert "unseen" not in flights("--spec", "spec.toml")
    whyso("promote", "flights@2")
    assert predictions() == ["flew", "flew", "cancelled"]
    assert predictions("--unseen", "missing") == ["flew", "cancelled", "cancelled"]
    assert "count as none of the known ones: 1 in 'tail'" in whyso("predict", "flights", "new.csv").stderr
    assert "no longer takes unknown" in whyso("promote", "flights@1", fails=True).stderr


def test_predict_adds_each_rows_warnings(whyso, flights):
    flights()
    table = pd.read_csv(io.StringIO(whyso("predict", "flights", "new.csv", "--warnings").stdout))
    assert table.warnings.isna().tolist() == [True, False, True]
    assert table.warnings[1].startswith("unseen_category (tail): 'N999' was not seen")
    whyso("predict", "flights", "new.csv", "--warnings", "--prefix", "my_", "--output", "out.parquet")
    assert pd.read_parquet("out.parquet").my_warnings[1] == table.warnings[1]


def test_a_policy_passes_dates_and_other_categories_to_its_model(whyso, train):
    Path("spec.toml").write_text(f'{SPEC_TEXT}[columns.home]\nunseen = "other"')
    train("--spec", "spec.toml", "-a", "logistic", "--folds", 0)
    Path("policy.rules").write_text("LET risk = probability(loans@1, bad)\nIF risk >= 0.4 THEN no\nELSE yes")
    whyso("compile", "policy.rules")
    policy, model = load("models/policy/1.whyso"), load("models/loans/1.whyso")
    records = [record | {"home": "boat"} for record in records_of(TABLE.dropna().head(12))]
    results = policy.explain(records, counterfactual={"fixed": ["home"]})
    for result, own, record in zip(results, model.predict(records), records, strict=True):
        assert result["explanation"]["derived"][0]["value"] == pytest.approx(own["probabilities"]["bad"])
        (changed,) = policy.predict([record | result["counterfactual"]["changes"]])
        assert result["prediction"] != changed["prediction"] == result["counterfactual"]["prediction"]
