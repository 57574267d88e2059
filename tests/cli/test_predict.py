import csv
import io
import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

from whyso import load
from whyso.cli.models import open_model
from whyso.tables import table
from whyso.tables.bulk.prediction import BulkRequest, predict_part


@pytest.fixture
def predict(whyso, train):
    train()
    return lambda content, *flags, **how: whyso("predict", "loans", "-", *flags, stdin=content, **how)


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_columns_bind_by_name_and_the_others_pass_through(predict):
    (row,) = rows_of(predict('note;HOME;age\n"a ""b""\n007";Rent;25,5\n'))
    assert list(row) == ["note", "HOME", "age", "prediction", "p_no", "p_yes", "reason"]
    assert [row["note"], row["HOME"], row["age"]] == ['a "b"\n007', "Rent", "25,5"]
    (result,) = load("models/loans/1.whyso").predict([{"age": 25.5, "home": "rent"}])
    assert (row["prediction"], row["reason"]) == (result["prediction"], result["reason"])
    assert float(row["p_no"]) == result["probabilities"]["no"]


def test_json_lines_are_the_results_that_python_gives(predict):
    printed = predict("age,home\n25,rent\n,own\n", "--json", "--minimal", "--to", "yes", "--fixed", "home")
    records = [{"age": 25, "home": "rent"}, {"age": None, "home": "own"}]
    asked = {"to": "yes", "fixed": ["home"]}
    expected = load("models/loans/1.whyso").explain(records, minimal=True, counterfactual=asked)
    assert list(map(json.loads, printed.stdout.splitlines())) == expected


def test_evidence_becomes_columns_of_json(predict):
    (row,) = rows_of(predict("age,home\n34,rent\n", "--explain", "--counterfactual", "--fixed", "home"))
    assert json.loads(row["explanation"])["kind"] == "rule"
    assert json.loads(row["counterfactual"])["changes"] == {"age": 35}


def test_the_schema_types_the_columns(whyso, train):
    Path("codes.csv").write_text("code,y\n" + "007,a\n7,b\n8.0,c\n" * 6)
    train(data="codes.csv")
    printed = whyso("predict", "codes", "-", "--unseen", "error", stdin="code\n7\n007\n7.0\n8\n")
    assert [row["prediction"] for row in rows_of(printed)] == ["b", "a", "b", "c"]


def test_unseen_categories_are_counted_or_refused(predict):
    content = "age,home\n25,own\n25,boat\n26,boat\n"
    assert "2 in 'home'" in predict(content).stderr
    assert "line 3, 'home' has no category 'boat'" in predict(content, "--unseen", "error", fails=True).stderr


def test_text_cannot_become_a_formula(predict):
    dangerous, harmless = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1"], ["-5", "-1.5e3", "+2", "-", "a=b"]
    content = "=x,age,home\n" + "".join(f"{note},-1,own\n" for note in dangerous + harmless)
    rows = rows_of(predict(content))
    assert [row["'=x"] for row in rows] == [f"'{note}" for note in dangerous] + harmless
    assert rows[0]["age"] == "-1"


def test_a_clash_of_names_needs_a_prefix(predict):
    content = "age,home,reason\n25,own,car\n"
    assert "--prefix" in predict(content, fails=True).stderr
    (row,) = rows_of(predict(content, "--prefix", "m_"))
    assert (row["reason"], row["m_prediction"]) == ("car", "yes")


def test_a_header_alone_gives_a_header(predict):
    assert predict("age,home\n").stdout == "age,home,prediction,p_no,p_yes,reason\n"


def test_an_absent_column_is_named(predict):
    assert "'home' for the model to read (did you mean 'house'?)" in predict("age,house\n", fails=True).stderr


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_a_late_failure_leaves_the_old_output_alone(predict, monkeypatch, name):
    monkeypatch.setattr(table, "_CELLS_IN_A_CHUNK", 40)
    content = "age,home\n" + "25,own\n" * 30
    assert "Wrote 30 rows" in predict(content, "--output", name).stderr
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    assert "line 32, 'x'" in predict(content + "x,own\n", "--output", name, fails=True).stderr
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_the_input_is_never_overwritten(whyso, predict, loans):
    assert "input itself" in whyso("predict", "loans", loans, "--output", loans, fails=True).stderr


def test_rules_without_probabilities_leave_them_empty(whyso):
    Path("plain.rules").write_text("IF home = own THEN yes\nELSE no\n")
    whyso("compile", "plain.rules")
    rows = rows_of(whyso("predict", "plain", "-", stdin="home\nown\nboat\n"))
    assert [(row["prediction"], row["p_yes"]) for row in rows] == [("yes", ""), ("no", "")]


def test_a_folder_of_parquet_files(whyso, predict, loans):
    frame = pd.read_csv(loans).assign(tags=lambda frame: [[n] for n in frame.age])
    Path("parts/late").mkdir(parents=True)
    frame[:50].to_parquet("parts/a.parquet")
    frame[50:].to_parquet("parts/late/b.parquet")
    Path("parts/_SUCCESS").touch()
    assert "Wrote 120 rows" in whyso("predict", "loans", "parts", "--output", "out").stderr
    scored = pd.concat(map(pd.read_parquet, ["out/a.parquet", "out/late/b.parquet"]), ignore_index=True)
    assert scored.prediction.tolist() == frame.y.tolist()
    assert scored.age.dtype == frame.age.dtype
    assert rows_of(whyso("predict", "loans", "parts/a.parquet"))[0]["tags"] == "[20]"

    request = pickle.loads(pickle.dumps(BulkRequest(open_model("loans", "models").model)))
    assert predict_part(request, Path("parts"), Path("again"), Path("a.parquet")) == (50, [])

    frame.drop(columns="age").to_parquet("parts/c.parquet")
    assert "c.parquet: " in whyso("predict", "loans", "parts", "--output", "out", fails=True).stderr


def test_missing_values_are_counted_apart_from_unseen_ones(predict):
    told = predict("age,home,note\n,rent,\nNA,,\n30,boat,\n").stderr
    assert "are missing: 2 in 'age', 1 in 'home'." in told
    assert "count as missing: 1 in 'home'." in told
    assert not predict("age,home,note\n30,rent,\n").stderr
