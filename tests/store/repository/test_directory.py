import errno
import fcntl
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from textwrap import dedent

import pytest

from whyso.errors import Conflict, InvalidInput, NotFound, Unavailable
from whyso.store.repository.location import open_directory
from whyso.store.repository.reference import Reference


@pytest.fixture
def directory(tmp_path):
    return open_directory(tmp_path)


def version_of(directory, reference):
    return directory.locate(Reference.parse(reference))[0]


def test_the_first_version_is_live_until_a_promotion(directory):
    assert [directory.add("credit", content) for content in (b"a", b"b")] == [(1, True), (2, True)]
    assert version_of(directory, "credit") == 1
    directory.point("credit", "live", 2, expected=1)
    assert [version_of(directory, ref) for ref in ("credit", "credit@live", "credit@1")] == [2, 2, 1]


def test_the_same_bytes_are_the_same_version(directory):
    directory.add("credit", b"a")
    assert directory.add("credit", b"a") == (1, False)


@pytest.mark.parametrize("has_fcntl", [True, False], ids=["unix", "windows"])
def test_concurrent_writers_get_distinct_versions(directory, monkeypatch, has_fcntl):
    monkeypatch.setattr("whyso.store.repository.locks.HAS_FCNTL", has_fcntl)
    with ThreadPoolExecutor(8) as pool:
        added = list(pool.map(lambda n: directory.add("credit", bytes([n]))[0], range(24)))
    assert sorted(added) == list(range(1, 25))
    assert [directory.read("credit", version) for version in added] == [bytes([n]) for n in range(24)]


def test_a_writer_waits_for_the_lock_that_release_0_2_takes(directory, tmp_path):
    directory.add("credit", b"a")
    folder = os.open(tmp_path / "credit", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    with ThreadPoolExecutor(1) as pool:
        adding = pool.submit(directory.add, "credit", b"b")
        finished_early = wait([adding], timeout=0.3).done
        os.close(folder)
    assert not finished_early
    assert adding.result() == (2, True)


def test_a_deleted_version_is_archived_and_its_number_is_never_used_again(directory):
    directory.add("credit", b"a")
    directory.add("credit", b"b")
    with pytest.raises(Conflict, match="in use as live"):
        directory.delete("credit", 1)
    directory.delete("credit", 2)
    with pytest.raises(NotFound, match="no version 2"):
        version_of(directory, "credit@2")
    assert directory.read("credit", 2, archived_too=True) == b"b"
    assert directory.add("credit", b"c") == (3, True)


def test_an_alias_that_someone_else_moved_is_not_overwritten(directory):
    directory.add("credit", b"a")
    directory.add("credit", b"b")
    with pytest.raises(Conflict, match="points at version 1"):
        directory.point("credit", "live", 2, expected=7)
    assert directory.aliases("credit") == {"live": 1}


@pytest.mark.parametrize("name", ["../x", "a/b", "", ".hidden", "a b", "x.whyso", "a" * 101, "a\n"])
def test_a_name_cannot_leave_the_directory(directory, tmp_path, name):
    with pytest.raises(InvalidInput, match="not a model name"):
        directory.add(name, b"a")
    assert not list(tmp_path.iterdir())


def test_an_unknown_model_suggests_the_nearest(directory):
    directory.add("credit", b"a")
    with pytest.raises(NotFound, match="did you mean 'credit'"):
        version_of(directory, "credti")


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        ("whyso.store.atomic._name_if_free", errno.EPERM, "refuses hard links"),
        ("whyso.store.atomic._name_if_free", errno.EOPNOTSUPP, "refuses hard links"),
        ("fcntl.flock", errno.ENOLCK, "refuses locks"),
    ],
)
def test_a_file_system_without_links_or_locks_is_named_and_still_read(
    directory, monkeypatch, call, code, words
):
    def refuse(subject, _):
        raise OSError(code, os.strerror(code), str(subject))

    directory.add("credit", b"a")
    monkeypatch.setattr(call, refuse)
    with pytest.raises(Unavailable, match=f"{words}.*a local folder or a bucket"):
        directory.add("credit", b"b")
    assert (directory.versions("credit"), version_of(directory, "credit")) == ([1], 1)


def test_under_gevent_a_write_leaves_no_lock_or_folder_open(tmp_path):
    """Once a thread has slept, gevent puts off its closing of folders until it sleeps again."""
    script = f"""
        from gevent import monkey; monkey.patch_all()
        import os, time
        from whyso.store.repository.location import open_directory
        time.sleep(0.001)
        before = len(os.listdir("/dev/fd"))
        open_directory({str(tmp_path)!r}).add("credit", b"a")
        print(len(os.listdir("/dev/fd")) - before)
    """
    assert subprocess.check_output([sys.executable, "-c", dedent(script)], timeout=60).strip() == b"0"
