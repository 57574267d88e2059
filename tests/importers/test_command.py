"""`whyso import` of the boosters' own files, and what can be done with the result."""

import json
import pickle
import sys
from functools import cache
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

from tests.support import checker
from tests.support.ensembles import NUMBERS, encoded, fitted, lgbm, numbered, typed, xgb
from tests.support.tables import records_of
from whyso import load

TABLE = numbered()
RECORDS = records_of(TABLE[:60])
NAMED = ("--classes", "good,bad")
MEASURED = (*NAMED, "--data", "loans.csv", "--target", "decision")
SPEC = """
[columns.income]
monotone = "decreasing"
code = "R07"
reason = "Income is too low"
"""


@cache
def champion():
    return fitted(xgb(monotone_constraints={"income": -1}), TABLE)


@pytest.fixture
def files(whyso):
    champion().save_model("loans.json")
    TABLE.assign(decision=np.array(["good", "bad"])[TABLE.decision]).to_csv("loans.csv", index=False)
    Path("spec.toml").write_text(SPEC)


def risks(name="loans", version=1, label="bad", records=RECORDS):
    results = load(f"models/{name}/{version}.whyso").predict(records)
    return np.array([result["probabilities"][label] for result in results])


@pytest.mark.parametrize("file", ["m.json", "m.ubj", "m.txt", "windows.txt"])
def test_a_librarys_own_file_needs_no_trust(whyso, file):
    model = fitted(lgbm(), TABLE) if file.endswith(".txt") else champion()
    getattr(model, "booster_", model).save_model(file)
    if file == "windows.txt":
        Path(file).write_bytes(b"\xef\xbb\xbf" + Path(file).read_bytes().replace(b"\n", b"\r\n"))
    saved = json.loads(whyso("import", file, *NAMED, "--name", "loans", "--json").stdout)
    assert saved["family"] == "ensemble"
    assert risks() == pytest.approx(model.predict_proba(typed(TABLE[:60]))[:, 1], abs=1e-5)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_file_without_names_takes_positions_codes_and_class_numbers(whyso, library):
    table = numbered(classes=3)
    inputs = np.column_stack([table[NUMBERS], typed(table).purpose.cat.codes.replace(-1, np.nan)])
    if library == "xgboost":
        rows = xgboost.DMatrix(inputs, table.decision, feature_types=["q", "q", "c"], enable_categorical=True)
        booster = xgboost.train({"objective": "multi:softmax", "num_class": 3}, rows, 4)
        expected = booster.predict(rows)
    else:
        rows = lightgbm.Dataset(inputs, table.decision, categorical_feature=[2])
        settings = {"objective": "multiclass", "num_class": 3, "verbose": -1, "min_data_per_group": 5}
        booster = lightgbm.train(settings, rows, 4)
        expected = booster.predict(inputs).argmax(axis=1)
    booster.save_model("m.json")
    said = whyso("import", "m.json").stderr
    assert "categories of 'x2', so send their codes" in said
    assert "--classes can name them" in said
    records = [{f"x{at}": None if np.isnan(own) else own for at, own in enumerate(row)} for row in inputs]
    assert [int(own["prediction"]) for own in load("models/m/1.whyso").predict(records)] == list(expected)


def test_a_file_that_an_older_xgboost_would_misread_is_refused(whyso, files, monkeypatch):
    monkeypatch.setattr(xgboost, "__version__", "2.1.4")
    assert "needs XGBoost 3.1 or later" in whyso("import", "loans.json", fails=True).stderr


def test_categories_of_the_data_that_the_model_does_not_list_are_counted(whyso):
    fitted(lgbm(), TABLE).booster_.save_model("loans.txt")
    TABLE.assign(home="boat").to_csv("loans.csv", index=False)
    assert "all alike: 400 in 'home'" in whyso("import", "loans.txt", "--data", "loans.csv").stderr


def test_a_pickled_booster_needs_trust(whyso):
    Path("loans.pkl").write_bytes(pickle.dumps(champion().get_booster()))
    assert "--trust" in whyso("import", "loans.pkl", fails=True).stderr
    assert "xgboost.Booster" in whyso("import", "loans.pkl", "--trust").stdout


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b'<?xml version="1.0"?>\n<PMML version="4.4"></PMML>', "is a PMML document"),
        (b"\x08\x08\x12\x08skl2onnx", "is an ONNX model"),
        (b"CBM1\x00\x00", "is a CatBoost model"),
        (b'[\n  { "nodeid": 0 }]', "a dump of XGBoost's trees"),
        (b'{"name": "tree"}', "a dump of LightGBM's trees"),
        (b'{"a": 1}', "no model file that whyso knows"),
        (b'{"learner": {"attributes"', "cannot be loaded as a model of XGBoost"),
        (b"tree\nversion=v4\nnum_class=1\n", "it is cut short"),
    ],
)
def test_other_files_are_refused_by_name(whyso, content, named):
    Path("model").write_bytes(content)
    for flags in [], ["--trust"]:
        assert named in whyso("import", "model", *flags, fails=True).stderr


def test_without_xgboost_the_extra_is_named(whyso, files, monkeypatch):
    monkeypatch.delitem(sys.modules, "whyso.importers.ensembles.xgboost", raising=False)
    monkeypatch.setitem(sys.modules, "xgboost", None)
    assert "pip install '.[train]'" in whyso("import", "loans.json", fails=True).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--classes", "a,b,c"], "needs 2 distinct names"),
        (["--classes", "a,a"], "needs 2 distinct names"),
        (["--threshold", "0.2"], "--positive"),
        (["--data", "loans.csv", "--target", "decision"], "the model's classes are '0', '1'"),
        ([*NAMED, "--spec", "spec.toml", "--positive", "good"], "does not guarantee"),
    ],
)
def test_flags_that_do_not_fit_the_model_are_refused(whyso, files, flags, message):
    assert message in whyso("import", "loans.json", *flags, fails=True).stderr
    assert not Path("models/loans").exists()


def test_classes_are_not_renamed_where_the_model_has_its_own(whyso):
    joblib.dump(fitted(lgbm(), TABLE.replace({"decision": {0: 5}})), "loans.joblib")
    assert "numbered from 0" in whyso("import", "loans.joblib", "--trust", *NAMED, fails=True).stderr


def test_data_gives_ranges_scores_and_a_positive_class(whyso, files):
    saved = json.loads(whyso("import", "loans.json", *MEASURED, "--threshold", "0.2", "--json").stdout)
    assert saved["positive"] == "bad"
    model = load("models/loans/1.whyso")
    right = (risks(records=records_of(TABLE)) >= 0.2) == TABLE.decision
    assert model.card.scores["test"].accuracy == pytest.approx(right.mean())
    assert model.predict([RECORDS[0] | {"age": 900}])[0]["warnings"][0]["code"] == "out_of_range"
    assert "training rows" not in whyso("evaluate", "loans", "loans.csv", "--report", "report.html").stderr
    assert "Importance and effects" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("flags", [NAMED, MEASURED], ids=["without data", "with data"])
def test_reason_codes_are_the_contributions_furthest_above_their_averages(whyso, files, flags):
    whyso("import", "loans.json", *flags, "--spec", "spec.toml", "--positive", "bad")
    table = xgboost.DMatrix(typed(TABLE), enable_categorical=True)
    theirs = champion().get_booster().predict(table, pred_contribs=True)[:, :-1]
    theirs -= theirs.mean(axis=0) * (flags is MEASURED)
    results = load("models/loans/1.whyso").predict(RECORDS)
    for result, added in zip(results, theirs, strict=False):
        ranked = [TABLE.columns[place] for place in np.argsort(-added)[:4] if added[place] > 0]
        assert [code["feature"] for code in result["reason_codes"]] == ranked
    low = [
        r["income"] for r, own in zip(RECORDS, results, strict=True) if "too low" in str(own["reason_codes"])
    ]
    assert max(low) < TABLE.income.median() + 5


def test_data_gives_back_the_spaces_that_lightgbm_takes_from_names(whyso):
    table = TABLE.rename(columns={"income": "net income"})
    fitted(lgbm(), table).booster_.save_model("loans.txt")
    table.to_csv("loans.csv", index=False)
    whyso("import", "loans.txt", "--data", "loans.csv")
    (result,) = load("models/loans/1.whyso").explain(records_of(table[:1]))
    assert "net income" in [term["feature"] for term in result["explanation"]["terms"]]


def test_data_gives_a_linear_model_its_reason_codes(whyso, files):
    joblib.dump(fitted(encoded(LogisticRegression()), TABLE), "loans.joblib")
    whyso("import", "loans.joblib", "--trust", *MEASURED, "--spec", "spec.toml", "--positive", "bad")
    (result,) = load("models/loans/1.whyso").predict([RECORDS[0] | {"income": 1}])
    assert result["reason_codes"][0]["code"] == "R07"


def test_the_originals_threshold_stays_unless_another_is_given(whyso):
    joblib.dump(fitted(FixedThresholdClassifier(xgb(), threshold=0.2), TABLE), "loans.joblib")
    command = ("import", "loans.joblib", "--trust", *NAMED)
    assert "answers bad from probability 0.2 up" in whyso(*command).stdout
    assert "answers bad from probability 0.4 up" in whyso(*command, "--threshold", "0.4").stdout
    assert "needs --threshold" in whyso(*command, "--positive", "good", fails=True).stderr


def test_a_feature_can_turn_out_to_be_derived(whyso, files):
    Path("spec.toml").write_text('[derived]\nage = "months / 12"')
    whyso("import", "loans.json", *NAMED, "--spec", "spec.toml")
    months = TABLE[:60].assign(age=TABLE.age * 12).rename(columns={"age": "months"})
    expected = champion().predict_proba(typed(TABLE[:60]))[:, 1]
    assert risks(records=records_of(months)) == pytest.approx(expected, abs=1e-5)


def test_a_cut_off_and_a_policy_work_on_it(whyso, files):
    whyso("import", "loans.json", *MEASURED, "--spec", "spec.toml", "--positive", "bad")
    whyso("cutoff", "loans", "loans.csv", "--positive", "bad", "--max-rate", "0.1")
    assert list(risks(version=2)) == list(risks())
    rules = "LET risk = probability(loans@1, bad)\nIF risk >= 0.5 THEN decline CODE FROM risk\nELSE approve"
    Path("lending.rules").write_text(rules)
    whyso("compile", "lending.rules")
    record = RECORDS[risks().argmax()]
    policy = load("models/lending/1.whyso")
    (result,) = policy.explain([record], counterfactual=True)
    checker.check(result, record)
    assert result["reason_codes"] == load("models/loans/1.whyso").predict([record])[0]["reason_codes"]
    assert policy.predict([record | result["counterfactual"]["changes"]])[0]["prediction"] == "approve"


def test_show_gives_importance_and_effects(whyso, files):
    whyso("import", "loans.json", *NAMED)
    text = whyso("show", "loans").stdout
    assert "No person can read it" in text
    assert text.index("income (importance") < text.index("age (importance")


def test_a_scorecard_learns_the_champions_probabilities_and_keeps_its_spec(whyso, files):
    whyso("import", "loans.json", *NAMED, "--spec", "spec.toml", "--positive", "bad", "--threshold", "0.4")
    saved = json.loads(whyso("distill", "loans", "loans.csv", "-a", "scorecard", "--json").stdout)
    assert (saved["name"], saved["family"], saved["threshold"]) == ("loans-scorecard", "scorecard", 0.4)
    taught, learned = (risks(name, records=records_of(TABLE)) for name in ("loans", "loans-scorecard"))
    assert learned.mean() == pytest.approx(taught.mean(), abs=0.01)
    assert np.abs(learned - taught).mean() < 0.7 * np.abs(taught.mean() - taught).mean()
    card = load("models/loans-scorecard/1.whyso")
    assert card.card.scores["fidelity"].rows == len(TABLE)
    assert "R07" in str(card.predict([RECORDS[0] | {"income": 1}])[0]["reason_codes"])


@pytest.mark.parametrize(("classes", "warned"), [("good,bad", False), ("bad,good", True)])
def test_classes_in_the_wrong_order_are_warned_of(whyso, files, classes, warned):
    said = whyso("import", "loans.json", "--classes", classes, *MEASURED[2:])
    assert ("check the order of --classes" in said.stderr) == warned
