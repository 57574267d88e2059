"""Aliases and history under hand edits, earlier releases, racing writers and writers that die."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise

import pytest

from whyso.errors import Conflict, NotFound, Unavailable
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.history import Move, Upload, as_json
from whyso.store.repository.location import open_directory
from whyso.store.repository.reference import Reference
from whyso.store.repository.storage import FolderStorage
from whyso.store.repository.traffic import Canary, Traffic

TRAFFIC = Traffic(2, Canary(3, 10))


@pytest.fixture
def directory(tmp_path):
    """Of three versions, x@1 is live."""
    directory = open_directory(tmp_path)
    for content in b"1", b"2", b"3":
        directory.add("x", content)
    return directory


@pytest.fixture
def folder(tmp_path, directory):
    return tmp_path / "x"


def answering(directory, reference="x"):
    return directory.locate(Reference.parse(reference))[0]


def make_live(directory, *versions):
    for version in versions:
        directory.point("x", "live", version, expected=directory.aliases("x").get("live"))


def write_as_earlier_release(folder, deleted=(), **aliases):
    (folder / "aliases.json").write_text(json.dumps({"aliases": aliases, "deleted": deleted}))


def moves(directory):
    return [(event.previous, event.version) for event in directory.history("x") if isinstance(event, Move)]


def test_the_aliases_file_keeps_the_shape_that_earlier_releases_write(directory, folder):
    directory.split("x", TRAFFIC, expected=1)
    assert (folder / "aliases.json").read_text() == '{"aliases":{"live":1},"deleted":[]}'


@pytest.mark.parametrize("also_lost", [[], ["history.json"], ["aliases.json"]])
def test_the_number_of_a_file_removed_by_hand_is_not_used_again(directory, folder, also_lost):
    make_live(directory, 3)
    for file in "3.whyso", *also_lost:
        (folder / file).unlink()
    assert directory.add("x", b"4") == (4, True)
    with pytest.raises((NotFound, Unavailable), match="promote"):
        answering(directory)


def test_an_archived_number_is_not_used_again_even_if_both_records_are_lost(directory, folder):
    directory.delete("x", 3)
    for file in folder.glob("*.json"):
        file.unlink()
    assert directory.add("x", b"4") == (4, True)


@pytest.mark.parametrize("content", [None, b"", b"{", b"\xff", b'{"aliases": {"live": "2"}}'])
def test_lost_aliases_are_never_guessed_and_a_promotion_repairs_them(directory, folder, content):
    make_live(directory, 2)
    (folder / "aliases.json").unlink() if content is None else (folder / "aliases.json").write_bytes(content)
    assert directory.add("x", b"4") == (4, True)
    for blocked in lambda: answering(directory), lambda: directory.delete("x", 2):
        with pytest.raises(Unavailable, match=r"x/aliases\.json .* until one is promoted.* version 2"):
            blocked()
    assert answering(directory, "x@1") == 1
    make_live(directory, 3)
    assert (answering(directory), directory.live_before("x")) == (3, [2, 1])
    assert [file.read_bytes() for file in folder.glob("archive/*aliases.json")] == (
        [content] if content else []
    )


@pytest.mark.parametrize("empty_file", [False, True])
def test_a_sole_version_is_served_without_aliases_and_stays_live_after_a_second(tmp_path, empty_file):
    (tmp_path / "x").mkdir()
    (tmp_path / "x/5.whyso").write_bytes(b"5")
    if empty_file:
        (tmp_path / "x/aliases.json").touch()
    directory = open_directory(tmp_path)
    assert (answering(directory), directory.add("x", b"6"), answering(directory)) == (5, (6, True), 5)


def test_aliases_saved_by_notepad_are_read(directory, folder):
    (folder / "aliases.json").write_text('{\r\n  "aliases": {"live": 2}\r\n}\r\n', encoding="utf-8-sig")
    assert answering(directory) == 2


def test_a_damaged_history_stops_no_request_or_promotion_and_is_kept(directory, folder):
    directory.split("x", TRAFFIC, expected=1)
    (folder / "history.json").write_text("[oops")
    assert (answering(directory), directory.traffic("x")) == (1, Traffic())
    with pytest.raises(Unavailable, match=r"history\.json .* is damaged"):
        directory.history("x")
    make_live(directory, 2)
    assert directory.live_before("x") == [1]
    assert [file.read_text() for file in folder.glob("archive/*history.json")] == ["[oops"]


def test_an_earlier_release_s_directory_has_a_history_without_times(directory, folder):
    (folder / "history.json").unlink()
    write_as_earlier_release(folder, live=2)
    assert (directory.traffic("x"), directory.live_before("x")) == (Traffic(), [])
    make_live(directory, 3)
    events = map(as_json, directory.history("x"))
    assert [(own["event"], own["version"], own["time"] is not None) for own in events] == [
        ("upload", 1, False),
        ("upload", 2, False),
        ("alias", 2, False),
        ("upload", 3, False),
        ("alias", 3, True),
    ]
    assert directory.live_before("x") == [2]


def test_an_outside_move_of_live_ends_the_traffic_for_good_and_can_be_rolled_back(directory, folder):
    directory.split("x", TRAFFIC, expected=1)
    write_as_earlier_release(folder, live=1, trial=2)
    assert directory.traffic("x") == TRAFFIC
    write_as_earlier_release(folder, live=3)
    assert (directory.traffic("x"), directory.live_before("x")) == (Traffic(), [1])
    write_as_earlier_release(folder, live=1)
    assert not open_directory(folder.parent).traffic("x")


def test_a_version_that_is_deleted_from_outside_leaves_the_traffic(directory, folder):
    directory.split("x", TRAFFIC, expected=1)
    write_as_earlier_release(folder, deleted=[2], live=1)
    assert directory.traffic("x") == Traffic(canary=TRAFFIC.canary)
    (folder / "3.whyso").unlink()
    assert not directory.traffic("x")


def test_rollbacks_never_return_to_a_version_that_was_rolled_back(directory):
    make_live(directory, 2, 1, 2, 3)
    assert directory.live_before("x") == [2, 1]
    directory.roll_back("x", 2, expected=3)
    assert directory.live_before("x") == [1]
    make_live(directory, 3)
    directory.delete("x", 2)
    directory.roll_back("x", *directory.live_before("x"), expected=3)
    assert (answering(directory), directory.live_before("x")) == (1, [])


class Dying(FolderStorage):
    def __init__(self, root, writes):
        super().__init__(root)
        self._writes = writes

    def swap(self, *arguments):
        if not self._writes:
            raise SystemExit
        self._writes -= 1
        return super().swap(*arguments)


@pytest.mark.parametrize(("writes", "live"), [(0, 1), (1, 1), (2, 2)])
def test_a_promotion_whose_writer_dies_has_happened_wholly_or_never(
    directory, folder, monkeypatch, writes, live
):
    monkeypatch.setattr("whyso.store.repository.ledger._PENDING_SECONDS", 0)
    directory.split("x", TRAFFIC, expected=1)
    with pytest.raises(SystemExit):
        make_live(ModelDirectory(Dying(folder.parent, writes)), 2)
    assert (answering(directory), bool(directory.traffic("x"))) == (live, live == 1)
    make_live(directory, 3)
    assert moves(directory) == [(None, 1), *[(1, 2)] * (live - 1), (live, 3)]
    assert all(event.time for event in directory.history("x"))


def test_racing_writers_leave_one_true_history(tmp_path):
    def release(mark):
        directory = open_directory(tmp_path)
        version, _ = directory.add("x", bytes([mark]))
        while answering(directory) != version:
            with suppress(Conflict):
                return make_live(directory, version)
        return None

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(release, range(12)))
    directory = open_directory(tmp_path)
    assert all(event.time for event in directory.history("x"))
    assert sorted(own.version for own in directory.history("x") if isinstance(own, Upload)) == [*range(1, 13)]
    assert all(earlier[1] == later[0] for earlier, later in pairwise(moves(directory)))
    assert moves(directory)[-1][1] == answering(directory)


def test_racing_uploads_of_the_same_bytes_make_one_version(directory):
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(directory.add, ["x"] * 6, [b"4"] * 6)) == [(4, False)] * 5 + [(4, True)]


def test_a_deletion_that_races_with_a_shadow_never_leaves_both(directory):
    for version in range(4, 12):
        directory.add("x", bytes([version]))
        with ThreadPoolExecutor(2) as pool:
            deleting = pool.submit(directory.delete, "x", version)
            shadowing = pool.submit(directory.split, "x", Traffic(shadow=version), expected=1)
        assert bool(deleting.exception()) != bool(shadowing.exception())
