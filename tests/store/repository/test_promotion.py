import pytest

from whyso.errors import Conflict, InvalidModel
from whyso.rulelang.compiler import compile_rules
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.location import open_directory
from whyso.store.repository.promotion import promote, roll_back

TODAY = "IF age < 30 AND home = rent THEN no\nELSE yes"


def directory_with(folder, successor):
    directory = open_directory(folder)
    for text in (TODAY, successor):
        directory.add("loans", to_bytes(compile_rules(text), Card("compiled")))
    return directory


def test_a_compatible_version_is_promoted_and_rolled_back(tmp_path):
    directory = directory_with(tmp_path, TODAY.replace("30", "25"))
    assert promote(directory, "loans", "live", 2)["previous"] == 1
    assert promote(directory, "loans", "live", 1, if_version=2)["previous"] == 2


@pytest.mark.parametrize(
    ("successor", "words"),
    [
        (TODAY.replace("THEN", "AND income < 5 THEN"), "'income' is newly needed"),
        (TODAY.replace("age < 30", "age = young"), "changes from numeric to nominal"),
        (TODAY.replace("yes", "maybe"), "the classes change"),
        (TODAY.replace(" AND home = rent", ""), "'home' is no longer a known column"),
    ],
)
def test_a_version_that_breaks_callers_needs_force(tmp_path, successor, words):
    directory = directory_with(tmp_path, successor)
    with pytest.raises(Conflict, match=words):
        promote(directory, "loans", "live", 2)
    assert promote(directory, "loans", "live", 2, force=True)["previous"] == 1


def test_a_damaged_version_is_not_promoted_even_by_force(tmp_path):
    directory = directory_with(tmp_path, TODAY.replace("30", "25"))
    (tmp_path / "loans/2.whyso").write_bytes(b"oops")
    with pytest.raises(InvalidModel, match="loans@2"):
        promote(directory, "loans", "live", 2, force=True)
    assert directory.aliases("loans") == {"live": 1}


def test_a_refusal_lists_every_break_and_names_force(tmp_path):
    columns = [f"c{number}" for number in range(120)]
    tests = " AND ".join(f"{column} < 1" for column in columns)
    with pytest.raises(Conflict, match=r"'c119' is newly needed.*--force") as refusal:
        promote(directory_with(tmp_path, TODAY.replace("THEN", f"AND {tests} THEN")), "loans", "live", 2)
    assert [own["feature"] for own in refusal.value.details] == columns


def test_a_promotion_can_require_that_nothing_is_live(tmp_path):
    directory = directory_with(tmp_path, TODAY.replace("30", "25"))
    with pytest.raises(Conflict, match="points at version 1"):
        promote(directory, "loans", "live", 2, if_version=None)
    directory.remove_alias("loans", "live")
    assert promote(directory, "loans", "live", 2, if_version=None)["previous"] is None


def test_a_rollback_passes_over_a_version_that_does_not_load(tmp_path):
    directory = directory_with(tmp_path, TODAY.replace("30", "25"))
    directory.add("loans", to_bytes(compile_rules(TODAY.replace("30", "20")), Card("compiled")))
    for version in 2, 3:
        promote(directory, "loans", "live", version)
    (tmp_path / "loans/2.whyso").write_bytes(b"oops")
    reply = roll_back(directory, "loans")
    assert (reply["version"], [own["code"] for own in reply["warnings"]]) == (1, ["skipped_version"])
