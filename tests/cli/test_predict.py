import csv
import io
import json
import pickle
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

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


def test_a_column_of_the_table_keeps_its_name_in_a_clash(predict):
    content = "age,home,reason,whyso_reason\n25,own,car,x\n"
    clashing = predict(content)
    assert "--prefix" in clashing.stderr
    (row,) = rows_of(clashing)
    assert (row["reason"], row["whyso_reason"], row["prediction"]) == ("car", "x", "yes")
    assert "ELSE yes" in row["whyso_whyso_reason"]
    (row,) = rows_of(predict(content, "--prefix", "m_"))
    assert (row["reason"], row["m_prediction"]) == ("car", "yes")


def test_names_may_repeat_among_the_columns_that_the_model_does_not_read(predict):
    content = "note,age,note,home\nx,25,z,own\n"
    header, row = predict(content).stdout.splitlines()
    assert (header[:30], row[:14]) == ("note,age,note,home,prediction,", "x,25,z,own,yes")
    predict(content, "--output", "out.parquet")
    assert pd.read_parquet("out.parquet").loc[0, ["note", "note (2)"]].tolist() == ["x", "z"]
    assert "2 columns are named 'age'" in predict("age,age,home\n1,2,own\n", fails=True).stderr


def test_all_bad_columns_are_named_at_once(predict):
    assert "no column 'age' for the model to read, nor 'home'" in predict("x,z\n1,2\n", fails=True).stderr


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(predict):
    notes = ["=1+1", "#N/A", "007", "1e5", "Zoë", "@x", "bell\x07", "_x0041_", "a\nb"]
    predict("=x,age,home\n" + "".join(f'"{note}",25.5,own\n' for note in notes), "--output", "out.xlsx")
    header, *rows = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0).to_python()
    assert header == ["=x", "age", "home", "prediction", "p_no", "p_yes", "reason"]
    assert [row[:4] for row in rows] == [[note, 25.5, "own", "yes"] for note in notes]
    assert rows[0][4] + rows[0][5] == pytest.approx(1)
    assert {cell.data_type for cell in openpyxl.load_workbook("out.xlsx").active["A"]} == {"s"}


def test_what_a_workbook_cannot_hold_is_refused(predict, monkeypatch):
    monkeypatch.setattr("whyso.tables.bulk.excel_output.MAX_ROWS", 3)
    for rows, cause in ("25,own,\n" * 3, "2 rows"), (f"25,own,{'x' * 40_000}\n", "32,767 characters"):
        assert cause in predict(f"age,home,note\n{rows}", "--output", "out.xlsx", fails=True).stderr
    assert ".xlsx" in predict("age,home\n", "--output", "out.xls", fails=True).stderr
    assert not list(Path().glob("out.*"))


def test_a_header_alone_gives_a_header(predict):
    assert predict("age,home\n").stdout == "age,home,prediction,p_no,p_yes,reason\n"


def test_an_absent_column_is_named(predict):
    assert "'home' for the model to read (did you mean 'house'?)" in predict("age,house\n", fails=True).stderr


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet", "out.xlsx"])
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


def test_a_partitioned_folder_gives_its_columns_to_the_model(whyso, predict, loans):
    frame = pd.read_csv(loans).assign(year=2024)
    frame.to_parquet("parts", partition_cols=["year", "home"], basename_template="part.000{i}")
    Path("parts/extra.csv").write_text("age,home\n25,own\n")
    told = whyso("predict", "loans", "parts", "--output", "out").stderr
    assert "Wrote 120 rows" in told
    assert "skipped: 'extra.csv'" in told
    scored = pd.read_parquet("out")
    assert scored.prediction.tolist() == scored.y.tolist()
    assert set(scored.home) == set(frame.home)
    whyso("predict", "loans", "parts", "--output", "lines", "--json")
    assert Path("lines/year=2024/home=own/part.0000.jsonl").exists()


def test_a_float32_is_taken_exactly_as_in_python(whyso):
    Path("dose.rules").write_text("IF dose <= 0.1 THEN low\nELSE high\n")
    whyso("compile", "dose.rules")
    frame = pd.DataFrame({"dose": [0.1, None]}, dtype="float32")
    frame.to_parquet("doses.parquet")
    (result,) = load("models/dose/1.whyso").predict([{"dose": frame.dose[0]}])
    row, gap = rows_of(whyso("predict", "dose", "doses.parquet"))
    assert row["prediction"] == result["prediction"] == "high"
    assert (row["dose"], gap["dose"]) == ("0.10000000149011612", "")


def test_missing_values_are_counted_apart_from_unseen_ones(predict):
    told = predict("age,home,note\n,rent,\nNA,,\n30,boat,\n").stderr
    assert "are missing: 2 in 'age', 1 in 'home'." in told
    assert "count as missing: 1 in 'home'." in told
    assert not predict("age,home,note\n30,rent,\n").stderr
