import json
import math

import pytest

from tests.support.exportable import answers, edge_records, loan_schema, random_tree
from tests.support.served import EVADER
from tests.support.tables import TEXTBOOK, records_of, textbook
from whyso.schema import Target
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes

TAXPAYERS = records_of(textbook("tax"))


def write_rules(whyso, text, name="tax"):
    whyso("compile", "-", "--name", name, stdin=text)


def report(whyso, *arguments):
    return json.loads(whyso("diff", *arguments, "--json").stdout)


def test_changes_are_grouped_by_old_and_new_rule(whyso, decide):
    results = decide(TAXPAYERS)
    write_rules(whyso, "rich: IF income >= 90 THEN Yes  ELSE No")
    found = report(whyso, "tax@2", "tax@3", "log")
    assert (found["records"], found["changed"]) == (10, 5)
    assert found["changes"] == [
        {"from": "No", "to": "Yes", "count": 4},
        {"from": "Yes", "to": "No", "count": 1},
    ]
    groups = {(group["old_rule"], group["new_rule"]): group["count"] for group in found["groups"]}
    assert groups == {("default", "rich"): 2, ("R1", "rich"): 2, ("R2", "default"): 1}
    assert found["groups"][0]["example"]["record"] == results[0]["decision_id"]
    text = whyso("diff", "tax@2", "tax@3", "log").stdout
    assert "5 of 10 answers would change (50.0%)" in text
    assert "new: rich: IF income >= 90 THEN Yes" in text


def test_the_training_data_has_not_drifted(whyso, decide):
    decide(TAXPAYERS)
    found = report(whyso, "tax@1", "tax@2", "log")
    assert found["changed"] == 0
    assert [(entry["old_psi"], entry["new_psi"]) for entry in found["drift"]] == [(0, 0)] * 3


def test_drift_is_the_population_stability_index(whyso, decide):
    decide([record | {"refund": ["Yes", "No"][row % 2]} for row, record in enumerate(TAXPAYERS)])
    most = report(whyso, "tax@1", "tax@2", "log")["drift"][0]
    expected = (0.5 - 0.3) * math.log(0.5 / 0.3) + (0.5 - 0.7) * math.log(0.5 / 0.7)
    assert (most["feature"], most["old_psi"]) == ("refund", pytest.approx(expected))
    assert "0.169  moderate" in whyso("diff", "tax@1", "tax@2", "log").stdout


@pytest.mark.parametrize(("copies", "warned"), [(1, True), (10, False)])
def test_drift_on_few_records_comes_with_a_warning(whyso, decide, copies, warned):
    decide(TAXPAYERS * copies)
    assert ("may be chance" in whyso("diff", "tax@1", "tax@2", "log").stdout) == warned


@pytest.mark.parametrize("status", [None, "Widowed"])
def test_nulls_and_new_categories_are_drift(whyso, decide, status):
    decide([record | {"marital_status": status} for record in TAXPAYERS], unseen="missing")
    most = report(whyso, "tax@1", "tax@2", "log")["drift"][0]
    assert most["feature"] == "marital_status"
    assert most["old_psi"] > 1


def test_records_that_the_new_model_would_refuse_are_counted_apart(whyso, directory, decide):
    write_rules(whyso, "IF income > 1 AND refund = No AND marital_status != Married THEN Yes ELSE No")
    decide([EVADER, *[EVADER | {"marital_status": "Widowed"}] * 2], "tax@3")
    found = report(whyso, "tax@3", "tax@1", "log")
    (refusal,) = found["refused"]
    assert (found["records"], refusal["count"]) == (1, 2)
    assert (refusal["model"], refusal["feature"]) == ("tax@1", "marital_status")


def test_a_feature_that_callers_do_not_send_is_named(whyso, decide):
    decide(TAXPAYERS)
    write_rules(whyso, "IF age > 30 THEN Yes ELSE No")
    text = whyso("diff", "tax", "tax@3", "log").stdout
    assert "tax@3 refuses 10 more records" in text
    assert "'age' is newly needed" in text


def test_only_these_models_decisions_are_taken(whyso, directory, decide):
    write_rules(whyso, "ELSE a", "other")
    decide([{}], "other")
    assert report(whyso, "tax@1", "tax@2", "log")["refused"][0]["count"] == 1
    decide(TAXPAYERS)
    found = report(whyso, "tax@1", "tax@2", "log")
    assert (found["records"], found["refused"]) == (10, [])
    write_rules(whyso, "ELSE b", "third")
    assert "only of 'other', 'tax'" in whyso("diff", "third", "third", "log", fails=True).stderr


def test_numbers_go_higher_or_lower(whyso, directory, decide):
    trees = [random_tree(loan_schema(Target("amount")), 6, seed) for seed in (0, 1)]
    for tree in trees:
        directory.add("amount", to_bytes(tree, Card("test")))
    records = edge_records(trees[0], 50, missing=0)
    decide(records, "amount")
    old, new = ([result["prediction"] for result in answers(tree, records)] for tree in trees)
    moves = {
        change["to"]: change["count"] for change in report(whyso, "amount@1", "amount@2", "log")["changes"]
    }
    assert moves["higher"] == sum(map(float.__lt__, old, new))
    assert "one a number" in whyso("diff", "tax", "amount", "log", fails=True).stderr


@pytest.mark.parametrize("table", [TEXTBOOK / "tax.csv", "tax.jsonl"])
def test_a_table_gives_what_its_logged_records_give(whyso, decide, table):
    textbook("tax").to_json("tax.jsonl", orient="records", lines=True)
    decide(TAXPAYERS)
    write_rules(whyso, "IF income >= 90 THEN Yes ELSE No")
    tabled, logged = (report(whyso, "tax@2", "tax@3", data) for data in (table, "log"))
    assert tabled["groups"][0]["example"]["record"].startswith("line ")
    assert all(tabled[key] == logged[key] for key in ("records", "changed", "changes", "drift"))


def test_a_tables_new_categories_are_reported_or_refused(whyso, directory):
    table = "refund,marital_status,income\nNo,Single,\nNo,Widowed,95\n"
    assert "tax@2: Categories not seen" in whyso("diff", "tax@1", "tax@2", "-", stdin=table).stderr
    assert "line 3" in whyso("diff", "tax@1", "tax@2", "-", "--unseen=error", stdin=table, fails=True).stderr
