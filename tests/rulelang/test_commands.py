import json
from pathlib import Path

import pytest

from tests.support.served import stocked
from tests.support.tables import TEXTBOOK
from whyso import load

RULES = TEXTBOOK / "vertebrates.rules"
WITH_DATA = ("--data", TEXTBOOK / "vertebrates.csv", "--target", "class")


def test_show_reports_overlaps_gaps_and_dead_rules(whyso):
    whyso("compile", "-", "--name=ages", stdin="IF age > 30 THEN old\nIF age > 40 THEN older\nELSE young")
    text = whyso("show", "ages").stdout
    assert "Mutually exclusive: no. R1 and R2 both hold on age = " in text
    assert "No rule holds on age = " in text
    assert "R2 can never fire: all its records go to R1." in text


def test_data_adds_statistics_and_closes_the_categories(whyso):
    found = json.loads(whyso("compile", RULES, *WITH_DATA, "--json").stdout)
    fourth = found["rules"][3]
    assert (fourth["label"], fourth["coverage"], fourth["accuracy"], fourth["decided"]) == (
        "reptiles",
        0.5,
        0.4,
        8,
    )
    record = found["analysis"]["uncovered"]
    model = load("models/vertebrates/1.whyso")
    assert sum(model.predict([record])[0]["probabilities"].values()) == pytest.approx(1)
    with pytest.raises(ValueError, match="no category"):
        model.predict([record | {"can_fly": "maybe"}])


def test_data_keeps_a_written_threshold(whyso):
    rules = "VOTE THRESHOLD {Yes: 0.2} IF income > 80 THEN No VOTES {No: 3, Yes: 1} ELSE No"
    whyso("compile", "-", "--name=tax", "--data", TEXTBOOK / "tax.csv", "--target=cheat", stdin=rules)
    (result,) = load("models/tax/1.whyso").predict([{"income": 90}])
    assert (result["prediction"], result["threshold"]) == ("Yes", 0.2)


@pytest.mark.parametrize("data", [(), WITH_DATA])
def test_all_that_show_prints_compiles_to_the_same_model(whyso, data):
    whyso("compile", RULES, *data)
    Path("again.rules").write_text(whyso("show", "vertebrates").stdout)
    whyso("compile", "again.rules", *data)
    assert Path("models/again/1.whyso").read_bytes() == Path("models/vertebrates/1.whyso").read_bytes()


def test_show_prints_a_tree_from_a_file(whyso, tmp_path):
    text = whyso("show", stocked(tmp_path) / "tax" / "1.whyso").stdout
    assert "4 leaves" in text
    assert "income > 80: Yes" in text


def test_a_file_from_windows_compiles(whyso):
    Path("ages.rules").write_bytes("IF âge > 30 THEN old\r\nELSE young\r\n".encode("utf-8-sig"))
    assert "R1: IF âge > 30 THEN old" in whyso("compile", "ages.rules").stdout


@pytest.mark.parametrize(
    ("content", "flags", "complaint"),
    [
        pytest.param(b"# one\nIF x THEN a\nELSE b", (), "Line 2, column 6", id="syntax"),
        pytest.param(b"# one\nELSE \xe9", (), "Line 2 is not UTF-8", id="encoding"),
        pytest.param(b"#" * 2**22 + b"\nELSE a", (), "at most 4 MiB", id="size"),
        pytest.param(b"ELSE a", ("--target", "y"), "need --data", id="no data"),
        pytest.param(b"ELSE birds", WITH_DATA[:2], "--target", id="no target"),
    ],
)
def test_a_refusal_saves_nothing(whyso, content, flags, complaint):
    Path("bad.rules").write_bytes(content)
    assert complaint in whyso("compile", "bad.rules", *flags, fails=True).stderr
    assert not Path("models").exists()
