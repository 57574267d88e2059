"""The copy that a server keeps of a bucket, with the bucket in memory."""

import sys

import pytest
from obstore.exceptions import GenericError
from obstore.store import MemoryStore

from whyso.errors import Conflict, InvalidInput, MissingExtra, NotFound, Unavailable
from whyso.store.repository.bucket import BucketStorage
from whyso.store.repository.directory import ModelDirectory
from whyso.store.repository.location import open_directory
from whyso.store.repository.mirror import Mirror
from whyso.store.repository.reference import Reference
from whyso.store.repository.replica import Poller, Replica
from whyso.store.repository.traffic import Canary, Traffic


class Store:
    """Records calls, can simulate an outage, and can run a hook just after a call."""

    def __init__(self):
        self.files = MemoryStore()
        self.calls = []
        self.down = False
        self.after = {}

    def __getattr__(self, method):
        def call(*arguments, **options):
            self.calls.append(method)
            if self.down:
                raise GenericError("HTTP error: error sending request")
            result = getattr(self.files, method)(*arguments, **options)
            if method == "list":
                result = Listing(result.collect())
            self.after.pop(method, lambda: None)()
            return result

        return call


class Listing(list):
    def collect(self):
        return self


class PollerWithoutThread(Poller):
    def start(self):
        self.running = True

    def catch_up(self, timeout=None):
        self._poll()
        return self.failure is None


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def elsewhere(store):
    """The same bucket from another machine, where tax@1 is live and tax@2 is not yet promoted."""
    directory = ModelDirectory(BucketStorage(store.files, store.files, "memory"))
    directory.add("tax", b"one")
    directory.add("tax", b"two")
    return directory


@pytest.fixture
def worker(store, elsewhere, tmp_path):
    """Starts a worker. Returns its replica, and a function that simulates the next poll."""

    def start():
        bucket = BucketStorage(store, store, "memory")
        mirror = Mirror(bucket, tmp_path / "copy")
        poller = PollerWithoutThread(mirror.update)
        poller.catch_up()
        return Replica(bucket, mirror, poller), poller.catch_up

    return start


def served(replica, text="tax"):
    reference = Reference.parse(text)
    return replica.read(reference.name, replica.locate(reference)[0])


def test_lookups_make_no_call_and_an_idle_update_makes_one(store, worker):
    replica, wait = worker()
    store.calls.clear()
    assert (served(replica), replica.versions("tax"), replica.names()) == (b"one", [1, 2], ["tax"])
    assert store.calls == []
    wait()
    assert store.calls == ["list"]


def test_a_version_without_an_alias_is_downloaded_once_when_asked_for(store, worker):
    (replica, _), (neighbour, _) = worker(), worker()
    store.calls.clear()
    assert served(replica, "tax@2") == served(neighbour, "tax@2") == b"two"
    assert store.calls == ["get"]


def test_a_change_elsewhere_shows_after_an_update_and_a_new_model_at_once(elsewhere, worker):
    replica, wait = worker()
    elsewhere.point("tax", "live", 2, expected=1)
    assert served(replica) == b"one"
    wait()
    assert served(replica) == b"two"
    elsewhere.add("new", b"new")
    assert served(replica, "new") == b"new"
    with pytest.raises(NotFound, match="did you mean 'tax'"):
        served(replica, "taxx")


def test_a_change_shows_at_once_in_every_worker_of_the_machine(worker):
    (replica, _), (neighbour, _) = worker(), worker()
    assert served(neighbour) == b"one"
    replica.point("tax", "live", 2, expected=1)
    assert served(neighbour) == b"two"


def test_changes_are_checked_against_the_bucket_and_not_the_copy(elsewhere, worker):
    replica, _ = worker()
    elsewhere.point("tax", "live", 2, expected=1)
    elsewhere.add("tax", b"three")
    assert replica.aliases("tax") == {"live": 2}
    with pytest.raises(Conflict, match="in use as live"):
        replica.delete("tax", 2)
    assert replica.add("tax", b"four") == (4, True)


def test_a_shadow_and_a_canary_are_looked_up_and_served_from_the_copy(store, elsewhere, worker):
    replica, wait = worker()
    traffic = Traffic(2, Canary(elsewhere.add("tax", b"three")[0], 10))
    elsewhere.split("tax", traffic, expected=1)
    wait()
    store.calls.clear()
    assert replica.traffic("tax") == traffic
    assert (served(replica, "tax@2"), served(replica, "tax@3"), store.calls) == (b"two", b"three", [])


def test_traffic_that_an_earlier_release_ended_does_not_resume(store, elsewhere, worker):
    elsewhere.split("tax", Traffic(shadow=2), expected=1)
    replica, wait = worker()
    for live in 2, 1:
        store.files.put("tax/aliases.json", b'{"aliases":{"live":%d},"deleted":[]}' % live)
        wait()
        assert not replica.traffic("tax")


def test_a_rollback_is_decided_on_the_bucket_and_not_the_copy(elsewhere, worker):
    replica, _ = worker()
    for previous, content in [(1, b"three"), (3, b"four")]:
        elsewhere.point("tax", "live", elsewhere.add("tax", content)[0], expected=previous)
    assert replica.live_before("tax") == [3, 1]


def test_a_bucket_counts_as_reached_only_once_it_has_answered(store, worker):
    store.down = True
    replica, wait = worker()
    with pytest.raises(Unavailable, match="does not answer"):
        replica.check_reached()
    store.down = False
    wait()
    store.down = True
    wait()
    replica.check_reached()


def test_aliased_versions_are_served_during_an_outage_even_in_a_new_worker(store, worker):
    worker()
    store.down = True
    replica, wait = worker()
    store.calls.clear()
    assert (served(replica), replica.aliases("tax")) == (b"one", {"live": 1})
    for text in ("tax@2", "unknown"):
        with pytest.raises(Unavailable, match="object store"):
            served(replica, text)
    assert store.calls == []
    with pytest.raises(Unavailable, match="object store"):
        replica.add("tax", b"three")
    store.down = False
    wait()
    assert served(replica, "tax@2") == b"two"


def test_an_alias_does_not_move_until_its_file_has_arrived(store, elsewhere, worker):
    replica, wait = worker()
    elsewhere.point("tax", "live", 2, expected=1)
    store.after["get"] = lambda: store.after.update(list=lambda: setattr(store, "down", True))
    assert not wait()
    assert served(replica) == b"one"


def test_an_upload_and_a_promotion_during_an_update_are_seen_together(store, elsewhere, worker):
    replica, wait = worker()
    elsewhere.point("tax", "live", 2, expected=1)
    store.after["list"] = lambda: elsewhere.point("tax", "live", elsewhere.add("tax", b"3")[0], expected=2)
    wait()
    store.down = True
    assert served(replica) == b"3"


def test_a_deleted_version_leaves_the_copy_and_stays_in_the_archive(elsewhere, worker, tmp_path):
    replica, wait = worker()
    elsewhere.point("tax", "live", 2, expected=1)
    elsewhere.delete("tax", 1)
    wait()
    assert [file.read_bytes() for file in (tmp_path / "copy").glob("*.whyso")] == [b"two"]
    assert replica.read("tax", 1, archived_too=True) == b"one"
    assert replica.ever_stored("tax") == [1, 2]


def test_damaged_aliases_and_a_lost_file_do_not_block_other_models(store, elsewhere, worker):
    for name in ("damaged", "lost"):
        elsewhere.add(name, b"file")
        elsewhere.add(name, b"other")
    store.files.put("damaged/aliases.json", b"{")
    store.files.delete("lost/1.whyso")
    replica, _ = worker()
    assert served(replica) == b"one"
    with pytest.raises(Unavailable, match="damaged"):
        served(replica, "damaged")
    with pytest.raises(NotFound, match="no version 1"):
        served(replica, "lost")


def test_a_folder_that_others_can_write_is_not_used(store, tmp_path):
    tmp_path.chmod(0o777)
    with pytest.raises(Unavailable, match="open to another user"):
        Mirror(BucketStorage(store, store, "memory"), tmp_path).update()


def test_a_store_that_ignores_conditions_gets_no_model(store):
    store.put = lambda key, content, mode: store.files.put(key, content)
    directory = ModelDirectory(BucketStorage(store, store, "memory"))
    with pytest.raises(Unavailable, match="ignores conditional writes"):
        directory.add("tax", b"one")
    assert directory.names() == []


@pytest.mark.parametrize(
    "location", ["gs://bucket", "s3://", "s3:///a", "s3://b/a//c", "s3://b/../c", "s3://a b"]
)
def test_a_bad_location_is_refused(location):
    with pytest.raises(InvalidInput, match="s3://BUCKET/PREFIX"):
        open_directory(location)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore.exceptions", None)
    for module in ("bucket", "mirror", "replica"):
        monkeypatch.delitem(sys.modules, f"whyso.store.repository.{module}")
    with pytest.raises(MissingExtra, match="'s3'"):
        open_directory("s3://bucket")
