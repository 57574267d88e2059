import gzip
import json
from pathlib import Path

import pytest

from tests.support.served import EVADER, tree_file

RECORDS = [EVADER, EVADER | {"income": None}, EVADER | {"refund": "yes ", "cheat": "No"}]


def log_file():
    (path,) = Path("log").iterdir()
    return path


def rewrite(old, new):
    log_file().write_bytes(log_file().read_bytes().replace(old, new, 1))


def report(whyso, *arguments, fails=False):
    return json.loads(whyso("replay", "log", "--json", *arguments, fails=fails).stdout)


def test_every_kind_of_decision_replays(whyso, decide):
    decide(RECORDS)
    decide(RECORDS, "tax@2", minimal=True, counterfactual={"fixed": ["refund"]})
    decide([EVADER | {"marital_status": "Widowed"}], unseen="missing")
    assert whyso("replay", "log").stdout == "7 decisions: 7 the same, 0 different.\n"


def test_a_deleted_version_still_replays(whyso, decide, directory):
    decide(RECORDS, "tax@2")
    directory.delete("tax", 2)
    assert report(whyso)["same"] == 3


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        (b'"prediction":"Yes"', b'"prediction":"No"', "prediction"),
        (b'"income":95', b'"income":59', "prediction"),
        (b"THEN Yes", b"THEN No", "reason"),
    ],
)
def test_an_altered_decision_is_reported(whyso, decide, old, new, field):
    first = decide(RECORDS)[0]["decision_id"]
    rewrite(old, new)
    (entry,) = report(whyso, fails=True)["decisions"]
    assert (entry["logged"]["id"], entry["differs_in"][0]) == (first, field)
    assert f"{field} replayed:" in whyso("replay", "log", fails=True).stdout


def test_another_release_may_word_a_reason_otherwise(whyso, decide):
    decide([EVADER])
    rewrite(b'"release":"', b'"release":"0.0-')
    rewrite(b"THEN Yes", b"SO Yes")
    assert report(whyso)["same"] == 1


def test_one_decision_is_found_by_either_id(whyso, decide):
    second = decide(RECORDS, ids=[7, 8, 9])[1]
    for wanted in (second["decision_id"], 8):
        (entry,) = report(whyso, "--id", wanted)["decisions"]
        assert (entry["logged"]["record"], entry["replayed"]["explanation"]["kind"]) == (RECORDS[1], "path")
    assert second["reason"] in whyso("replay", "log", "--id", 8).stdout
    assert "no decision with the id '10'" in whyso("replay", "log", "--id", 10, fails=True).stderr


def test_a_swapped_model_file_confirms_nothing(whyso, decide):
    decide(RECORDS)
    Path("models/tax/1.whyso").unlink()
    Path("models/tax/1.whyso").write_bytes(tree_file(mark=1))
    found = report(whyso, fails=True)
    assert (found["same"], found["unchecked"]) == (0, 3)
    assert "checksum differs" in found["obstacles"][0]["message"]


def test_a_record_that_the_model_refuses_does_not_stop_the_rest(whyso, decide):
    decide(RECORDS)
    rewrite(b'"income":95', b'"income":"95"')
    found = report(whyso, fails=True)
    assert (found["same"], found["unchecked"]) == (2, 1)


def test_a_line_torn_by_a_crash_is_passed_over(whyso, decide):
    decide(RECORDS)
    log_file().write_bytes(log_file().read_bytes()[:-30])
    done = whyso("replay", "log")
    assert "2 the same" in done.stdout
    assert "line 3 was cut short" in done.stderr


@pytest.mark.parametrize("damage", [b"\xff{", b'{"format":1}\n{', b"[]\n{"])
def test_a_damaged_line_fails_the_replay_by_its_place(whyso, decide, damage):
    decide(RECORDS)
    rewrite(b"{", damage)
    assert "line 1 is not a decision" in whyso("replay", "log", fails=True).stderr


def test_a_later_format_asks_for_an_upgrade(whyso, decide):
    decide(RECORDS)
    rewrite(b'"format":1', b'"format":2')
    assert "upgrade whyso" in whyso("replay", "log", fails=True).stderr


@pytest.mark.parametrize("place", ["nowhere", "."])
def test_a_place_without_a_log_is_refused(whyso, place):
    assert "no decision log" in whyso("replay", place, fails=True).stderr


@pytest.mark.parametrize("ending", [".gz", ".1", ".2.gz", "-20260331", "-2026-03-31-1774915200.gz"])
def test_a_rotated_file_is_read(whyso, decide, ending):
    decide(RECORDS)
    rotated = log_file().rename(f"{log_file()}{ending}")
    if ending.endswith(".gz"):
        rotated.write_bytes(gzip.compress(rotated.read_bytes()))
    decide([EVADER])
    done = whyso("replay", "log")
    assert (done.stdout, done.stderr) == ("4 decisions: 4 the same, 0 different.\n", "")
    assert "of 3 answers" in whyso("diff", "tax@1", "tax@2", rotated).stdout


def test_a_cut_gzip_file_fails_the_replay(whyso, decide):
    decide(RECORDS)
    Path("log/old.jsonl.gz").write_bytes(gzip.compress(log_file().read_bytes())[:-20])
    assert "compressed file is damaged" in whyso("replay", "log", fails=True).stderr


def test_files_that_are_not_read_are_named(whyso, decide):
    decide(RECORDS)
    for name in "a.jsonl.1.xz", "notes.txt", "a.shadow.1", "a.outcomes":
        Path("log", name).write_text("?")
    assert whyso("replay", "log").stderr.endswith(": a.jsonl.1.xz, notes.txt.\n")
    assert [Path(file).name for file in report(whyso)["unread_files"]] == ["a.jsonl.1.xz", "notes.txt"]
