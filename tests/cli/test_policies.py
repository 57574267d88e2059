"""A policy from `compile` to its decisions in a table."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from whyso import load
from whyso.cli import demo
from whyso.cli.demo.credit import applications
from whyso.cli.demo.lending import later_applications

DEMO = Path(demo.__file__).parent
RISK = "LET risk = probability(made-up-credit@1, bad)\n"


@pytest.fixture
def compile_(whyso):
    applications(1500).to_csv("loans.csv", index=False)
    later_applications(500).to_csv("later.csv", index=False)
    flags = "--target=outcome", "--positive=bad", "--folds=0", "--spec", DEMO / "credit.toml"
    whyso("train", "loans.csv", "-a", "scorecard", "--name=made-up-credit", *flags)

    def run(*flags, text=None, name="lending", **how):
        return whyso(
            "compile", "-", "--name", name, *flags, stdin=text or (DEMO / "lending.rules").read_text(), **how
        )

    return run


def decided(whyso, model="lending"):
    return pd.read_csv(io.StringIO(whyso("predict", model, "later.csv").stdout))


def test_the_policy_keeps_its_own_copy_of_the_version_that_was_live(whyso, compile_):
    assert "made-up-credit is made-up-credit@1 now" in compile_().stderr
    risk, table = decided(whyso, "made-up-credit").p_bad, later_applications(500)
    shutil.rmtree("models/made-up-credit")
    answers = decided(whyso)
    passed = (table.age >= 18) & (table.income > 0) & (table.address_state == table.licence_state)
    assert ((answers.prediction == "decline") == ((table.age < 18) | (passed & (risk >= 0.2)))).all()
    codes = answers.groupby(answers.reason.str.partition(":")[0]).reason_code_1.agg(
        lambda own: set(own.dropna())
    )
    assert (codes["minor"], codes["default"]) == ({"K01"}, set())
    assert codes["risky"] <= {"R01", "R02", "R03", "R04", "R05"}
    assert len(codes["risky"]) > 1


@pytest.mark.parametrize("flags", [(), ("--data", "later.csv", "--spec", DEMO / "lending.toml")])
def test_what_show_and_export_print_compiles_to_the_same_file(whyso, compile_, flags):
    compile_(*flags)
    for command in "show", "export":
        compile_(*flags, text=whyso(command, "lending").stdout, name=command)
        assert Path(f"models/{command}/1.whyso").read_bytes() == Path("models/lending/1.whyso").read_bytes()


def test_data_gives_each_outcomes_share_and_each_rules_rate_of_the_labels(whyso, compile_):
    run = compile_("--data=later.csv", "--json")
    assert "not labels in the data: 'approve', 'decline', 'refer'" in run.stderr
    summary, answers = json.loads(run.stdout), decided(whyso)
    bad = answers.outcome == "bad"
    for own in summary["outcomes"]:
        rows = answers.prediction == own["outcome"]
        assert (own["share"], own["label_rates"]["bad"]) == pytest.approx((rows.mean(), bad[rows].mean()))
    for rule in summary["rules"]:
        rows = answers.reason.str.startswith(rule["id"])
        assert (rule["decided"], rule["label_rates"]["bad"]) == pytest.approx((rows.sum(), bad[rows].mean()))
    assert "rate of bad" in whyso("show", "lending").stdout


def test_the_models_training_rows_are_said_to_flatter_it(compile_):
    text = f"{RISK}IF risk > 0.2 THEN decline ELSE approve"
    assert "flatter" in compile_("--data=loans.csv", text=text).stderr
    assert "flatter" not in compile_("--data=later.csv", text=text).stderr


@pytest.mark.parametrize("flags", [(), ("--data=later.csv",)])
def test_evaluate_judges_it_against_its_models_labels(whyso, compile_, flags):
    compile_(*flags)
    asked = "later.csv", "--json", "--by=home"
    report = json.loads(whyso("evaluate", "lending", *asked, "--adverse=decline", "--report=r.html").stdout)
    assert report["auc"] == json.loads(whyso("evaluate", "made-up-credit", *asked).stdout)["auc"]
    answers = decided(whyso)
    rates = (answers.outcome == "bad").groupby(answers.prediction).mean()
    assert {own["outcome"]: own["observed"] for own in report["outcomes"]} == pytest.approx(rates.to_dict())
    declined = (answers.prediction == "decline").groupby(answers.home).mean()
    assert {own["value"]: own["positive_rate"] for own in report["groups"]} == pytest.approx(
        declined.to_dict()
    )


def test_outcomes_that_are_labels_get_probabilities(whyso, compile_):
    compile_("--data=later.csv", text=f"{RISK}IF risk > 0.2 THEN bad ELSE good")
    assert json.loads(whyso("evaluate", "lending", "later.csv", "--json").stdout)["auc"] > 0.55


def test_a_block_listed_value_that_the_data_lacks_is_taken_with_a_notice(compile_):
    run = compile_(
        "--data=later.csv",
        "--target=outcome",
        text="IF address_state in {XX, CA} THEN decline CODE K ELSE approve",
    )
    assert "'XX', which the data lacks" in run.stderr
    assert load("models/lending/1.whyso").predict([{"address_state": "xx"}])[0]["prediction"] == "decline"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"{RISK}ELSE godo", "did you mean 'good'"),
        (f"{RISK}IF home = mortage THEN a ELSE b", "did you mean 'mortgage'"),
        (f"{RISK}IF amont > 1 THEN a ELSE b", "Line 2, column 4: the data has no column 'amont'"),
        ("LET x = amont / 2 ELSE a", "did you mean 'amount'"),
        ("LET risk = score(made-up-credit@2) ELSE a", "Line 1, column 18"),
        ("IF age < 18 THEN refer ELSE good", "the data has no class 'refer'"),
        ("IF home = boat THEN bad ELSE good", "has no category 'boat'"),
        (
            "IF address_state != licence_state THEN bad ELSE good",
            "write address_state != COLUMN licence_state",
        ),
        ("IF amount/income > 1 THEN bad ELSE good", "LET value = amount / income"),
    ],
)
def test_a_misspelling_is_refused_and_a_plain_list_as_before(compile_, text, complaint):
    assert complaint in compile_("--data=later.csv", "--target=outcome", text=text, fails=True).stderr
    assert not Path("models/lending").exists()


def test_a_near_miss_that_is_meant_can_be_named(compile_):
    compile_("--new=rant", text=f"{RISK}IF home = rant THEN a ELSE b")
    assert "rant" in load("models/lending/1.whyso").fitted.schema.features[4].values


def test_data_that_the_model_cannot_read_is_refused_by_name(compile_):
    later_applications(50).drop(columns="home").to_csv("narrow.csv", index=False)
    assert "reads 'home', which is not in the data" in compile_("--data=narrow.csv", fails=True).stderr
    later_applications(50).assign(debt_ratio=[0.1, -0.5] * 25).to_csv("wrong.csv", index=False)
    assert "row 2 of the data, 'debt_ratio' takes" in compile_("--data=wrong.csv", fails=True).stderr


def test_a_rule_that_can_never_fire_is_reported(compile_):
    assert "R1 can never fire" in compile_(text=f"{RISK}IF risk > 20 THEN decline ELSE approve").stdout


def test_diff_names_the_rules_between_which_records_move(whyso, compile_):
    compile_()
    compile_(text=(DEMO / "lending.rules").read_text().replace("0.2", "0.3"))
    report = json.loads(whyso("diff", "lending@1", "lending@2", "later.csv", "--json").stdout)
    assert (
        report["changed"]
        == (decided(whyso, "lending@1").prediction != decided(whyso, "lending@2").prediction).sum()
    )
    assert {group["old_rule"] for group in report["groups"]} == {"risky"}
    flags = "later.csv", "--json", "--adverse=decline"
    assert (
        json.loads(whyso("diff", "lending@1", "lending@2", *flags).stdout)["swapped_in"]["rows"]
        == report["changed"]
    )


def test_a_learned_list_with_a_derived_feature_shows_a_let_that_compiles(whyso, compile_):
    Path("spec.toml").write_text('[derived]\nburden = "debt_ratio * (1 + late_payments)"\n')
    whyso("train", "loans.csv", "--target=outcome", "--folds=0", "--spec=spec.toml", "--name=learned")
    text = whyso("show", "learned").stdout
    assert "\nLET burden = debt_ratio * (1 + late_payments)\n" in text
    for flags in (), ("--data=loans.csv", "--target=outcome", "--spec=spec.toml"):
        compile_(*flags, text=text, name=f"again{len(flags)}")
        assert decided(whyso, f"again{len(flags)}").reason.equals(decided(whyso, "learned").reason)
    assert decided(whyso, "again3").p_bad.notna().all()
