"""Type inference for training columns, and the errors that it raises."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from whyso.errors import InvalidInput, TooLarge
from whyso.tables.datasets.warnings import data_warnings
from whyso.tables.limits import MAX_CATEGORIES, MAX_CLASSES, MAX_COLUMNS


def with_column(name, values):
    rows = (f'"{value}",{n % 3},{"ab"[n % 2]}\n' for n, value in enumerate(values))
    return f"{name},other,y\n{''.join(rows)}"


@pytest.mark.parametrize(
    ("name", "pattern", "why"),
    [
        ("notes", "", "empty"),
        ("code", "K-{}", "identifier"),
        ("customer_id", "10{}", "identifier"),
        ("PassengerId", "{}", "identifier"),
        ("", "{}", "no name"),
        ("remark", "called about the bill on day {}", "free text"),
        ("joined", "2024-01-{:02}", "dates"),
        ("joined", "{:02}.01.2024", "dates"),
        ("joined", "{} Jan 2024", "dates"),
        ("called", "09:{:02}", "times"),
        ("mass", "{},500 kg", "with a unit, such as '1,500 kg'"),
        ("invoice", "INV {}", "identifier"),
    ],
)
def test_unusable_columns_are_skipped_unless_given_a_type(read, name, pattern, why):
    content, name = with_column(name, map(pattern.format, range(1, 21))), name or "column 1"
    examples = read(content)
    assert why in examples.set_aside[name]
    assert examples.data.schema.other_columns == (name,)
    assert not read(content, roles={"nominal": (name,)}).set_aside


def test_distinct_amounts_are_not_an_identifier(read):
    assert not read(with_column("paid", range(100, 130))).set_aside


def test_a_short_scale_with_a_word_is_categorical(read, notes):
    persons = read(with_column("persons", ["2", "4", "more"] * 5)).data.schema.features[0]
    assert persons.values == ("2", "4", "more")
    assert "line 4 has 'more'" in notes[0]


def test_arff_declarations_are_respected(read):
    content = "@relation r\n@attribute x {1,2}\n@attribute d date 'yyyy-MM-dd'\n@attribute y {a,b}\n@data\n"
    examples = read(content + "1,2024-01-01,a\n2,2024-01-02,b\n", "t.arff")
    assert examples.data.schema.features[0].values == ("1", "2")
    assert "dates" in examples.set_aside["d"]
    with pytest.raises(InvalidInput, match="Line 7 has a category that is not declared"):
        read(content + "1,?,a\n3,?,b\n", "t.arff")


def test_rows_without_a_label_or_weight_are_dropped_before_typing(read):
    examples = read("x,w,y\n1,2,a\nkg,,\n2,0,c\n3,4,b\n4,1,?\n", roles={"weight": "W"})
    assert (examples.unlabelled, examples.zero_weight) == (2, 1)
    assert examples.data.rows.tolist() == [[1], [3]]
    assert examples.data.schema.target.counts == (2, 4)


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("x,y\n1.234,a\n2.345,b\n", 1.234),
        ("x;z;y\n1.234;1,5;a\n2.345;2;b\n", 1234),
        ("x;z;y\n1,234;1,5;a\n2,345;2;b\n", 1.234),
        ('x,z,y\n"1,234",1.5,a\n"2,345",2,b\n', 1234),
        ("x;y\n1,234;a\n0,345;b\n", 1.234),
        ('x,y\n"12,34,567",a\n1,b\n', 1234567),
    ],
)
def test_an_ambiguous_decimal_mark_is_inferred_from_the_table(read, content, first):
    assert read(content).data.rows[0, 0] == first


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('x,y\n5,a\n"1,234",b\n', "'x', line 3, '1,234' may be a fraction or thousands.*--decimal"),
        ("x;y\n1.234;a\n5;b\n", "line 2, '1.234' may be"),
        ("x;y\n1.5;a\n2.5;a\n3,5;b\n", "line 4, '3,5' is not a plain number"),
        ("x,y\n1,a\n2,a\ninf,b\n", "line 4, 'inf'"),
        ("x,y\n1,a\n2,a\n1e999,b\n", "line 4, '1e999'"),
        ('t,x,y\n"two\nlines",1,a\n\nu,2,b\nu,3l,b\n', "line 6, '3l'"),
        ("x,y\n1,a\n1,5,b\n", "header has 2 columns, but line 3"),
        ("x,z,y\n1,2,a\n1,b\n", "header has 3 columns, but line 3"),
        ('x,y\n1,a\n"2,b\n3,a\n', "Line 3 has a stray quote"),
        ("x,x ,y\n1,2,a\n", "2 columns are named 'x'.*--ignore x "),
        ("x,y,y\n1,a,b\n", "2 columns are named 'y'"),
        ("x,yy\n1,a\n", "did you mean 'yy'"),
        ("x,y\n1,a\n2,A\n", "only one class"),
        ("x,y\n", "no rows"),
        ("x,y\n1,\n", "No row has a label"),
        ("", "empty"),
        ("y\na\nb\n", "No column is left"),
    ],
)
def test_a_refusal_names_the_cause(read, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(content)


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet", "t.jsonl", "t.arff"])
@pytest.mark.parametrize("content", [b"", b"[1, 2]", bytes(range(256)) * 4, b"PK\x03\x04PAR1"])
def test_other_content_is_refused(read, name, content):
    with pytest.raises(InvalidInput):
        read(content, name)


def test_a_wrong_encoding_is_refused_by_line(read):
    with pytest.raises(InvalidInput, match="Line 3 is not utf-8"):
        read(b"x,y\n1,a\n2,\xe9\n", encoding="utf-8")
    with pytest.raises(InvalidInput, match="no text encoding 'base64'"):
        read("x,y\n", encoding="base64")


def test_roles_may_not_contradict(read):
    with pytest.raises(InvalidInput, match="both --ignore and --required"):
        read("x,y\n1,a\n", roles={"ignore": ("x",), "required": ("X",)})


def test_limits(read):
    with pytest.raises(TooLarge, match="columns"):
        read(",".join(["y", *map(str, range(MAX_COLUMNS))]))
    with pytest.raises(TooLarge, match="classes"):
        read("x,y\n" + "".join(f"1,c{n}\n" for n in range(MAX_CLASSES + 1)))
    with pytest.raises(TooLarge, match="categories"):
        read(with_column("x", [f"c{n}" for n in range(MAX_CATEGORIES + 1)] * 3))


@pytest.mark.parametrize(
    ("row", "warning"),
    [
        (lambda n: f"{n % 2 * 100 + n},{n % 2}", "gives the label away"),
        (lambda n: f"c{n % 4},{n % 2}", "gives the label away"),
        (lambda n: f"{n % 3},{n / 8}", "looks continuous"),
        (lambda n: f"{n},{n % 2}", "count the rows"),
        (lambda n: f"{n % 3},{'ab'[n % 2]}{'.' * (n == 5)}", "'b', 'b.' look alike"),
        (lambda n: f"{n % 3},{n % 2}{'.0' * (n == 5)}", "'1', '1.0' look alike"),
        (lambda n: f"{n * 7 % 24},{n % 2}", None),
    ],
)
def test_data_warnings(read, row, warning):
    found = list(data_warnings(read("\n".join(["x,y", *map(row, range(24))])).data))
    assert [warning in text for text in found] == [True] * bool(warning)


def test_many_amounts_among_more_cells_of_one_word_are_not_categories(read):
    content = with_column("age", [*range(20, 40), *["unknown"] * 40])
    with pytest.raises(InvalidInput, match=r"line 22, 'unknown'.*--missing unknown "):
        read(content)
    assert read(content, missing=("unknown",)).data.schema.features[0].numeric


@pytest.mark.parametrize("values", [["36 months", "60 months"], [f"{n}{s}" for n in range(9) for s in "AB"]])
def test_a_few_terms_or_seat_numbers_are_categories(read, values):
    assert not read(with_column("x", values * 5)).set_aside


def test_padded_amounts_are_categories_until_the_user_says_otherwise(read, notes):
    content = with_column("paid", ["00202", "00043", "00280"] * 5)
    assert not read(content).data.schema.features[0].numeric
    assert "add --numeric paid if they are amounts" in notes[0]
    assert read(content, roles={"numeric": ("paid",)}).data.rows[:3, 0].tolist() == [202, 43, 280]


@pytest.mark.parametrize("cell", ["-999", "-999.0", "-999,00"])
def test_a_numeric_missing_marker_matches_in_any_spelling(read, cell):
    age = read(with_column("age", [cell, 30, 40, 999]), missing=("-999",)).data.schema.features[0]
    assert (age.profile.missing, age.profile.low, age.profile.high) == (1, 30, 999)


@pytest.mark.parametrize(("step", "numeric"), [(1, False), (10**17, True)])
def test_long_digit_strings_are_numbers_only_if_they_stay_distinct(read, step, numeric):
    content = with_column("account", [4 * 10**18 + n % 3 * step for n in range(12)])
    data = read(content).data
    assert data.schema.features[0].numeric == numeric
    assert len(set(data.rows[:, 0])) == 3


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_a_parquet_duration_is_in_seconds_whatever_its_unit(read, unit):
    frame = pd.DataFrame({"wait": pd.to_timedelta(["1.234s", "1h"]).as_unit(unit), "y": ["a", "b"]})
    assert read(frame.to_parquet(), "t.parquet").data.rows.tolist() == [[1.234], [3600]]


@pytest.mark.parametrize("marker", ["\\N", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"])
def test_a_database_null_or_a_spreadsheet_error_among_numbers_is_missing(read, marker):
    age = read(with_column("age", [30, marker, 40, 50])).data.schema.features[0]
    assert (age.kind, age.profile.missing) == ("numeric", 1)


@pytest.mark.parametrize(("name", "odd"), [("x", "18-24"), ("x", "3/5"), ("house_number", "12a")])
def test_numbers_that_are_labels_are_set_aside(read, name, odd):
    content = with_column(name, [*range(1, 20), odd])
    assert f"line 21 has '{odd}'" in read(content).set_aside[name]
    with pytest.raises(InvalidInput, match=odd):
        read(content, roles={"numeric": (name,)})


def test_all_bad_columns_are_named_at_once(read):
    rows = [f"{n},{n},{n},{'ab'[n % 2]}" for n in range(20)]
    with pytest.raises(InvalidInput, match=r"(?s)2 columns.*'a', line 22, '3l'.*'c', line 23, 'x'"):
        read("\n".join(["a,b,c,y", *rows, "3l,1,1,a", "1,1,x,b"]))


@pytest.mark.parametrize("value", ["don't know", "$HOME `id`", "\\x", "--", "<5"])
def test_advice_works_when_pasted_into_a_shell(whyso, value):
    Path("t.csv").write_text(with_column("owner's age", [*range(20), value]))
    train = "train", "t.csv", "--target", "y", "-a", "oner", "--folds", 0
    message = whyso(*train, fails=True).stderr
    for advice in re.findall(r"add (--.+?) to ", message)[:2]:
        whyso(*train, *shlex.split(advice))
    assert message.count("add --") == 2
