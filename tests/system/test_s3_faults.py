"""Admin calls while the store loses replies and reports conflicts, all on loopback. Needs `weed`."""

import math
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from tests.support.faulty_store import faulty_store
from tests.support.seaweed import running_seaweed
from tests.support.served import ONE, tree_file
from tests.support.server import serving
from whyso.errors import Conflict, Unavailable
from whyso.store.repository.history import Move, Upload
from whyso.store.repository.location import open_directory
from whyso.store.repository.promotion import promote, roll_back

LOST_REPLIES = pytest.mark.parametrize(
    "how",
    [{"status": 500}, {"status": None}],
    ids=["500", "hang-up"],
)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with running_seaweed(tmp_path_factory.mktemp("seaweed")) as seaweed:
        yield seaweed


@pytest.fixture
def prefix():
    return uuid.uuid4().hex


@pytest.fixture
def healthy(store, prefix):
    """The directory without the proxy. Of three versions, tax@1 is live."""
    directory = open_directory(f"s3://models/{prefix}")
    for mark in range(3):
        directory.add("tax", tree_file(mark))
    return directory


@pytest.fixture
def proxy(store, healthy, monkeypatch):
    with faulty_store(store.endpoint) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.endpoint)
        yield proxy


@pytest.fixture
def directory(proxy, prefix):
    return open_directory(f"s3://models/{prefix}")


def moves(directory):
    return [(event.previous, event.version) for event in directory.history("tax") if isinstance(event, Move)]


@LOST_REPLIES
@pytest.mark.parametrize("file", ["aliases.json", "history.json"])
def test_a_promotion_whose_reply_is_lost_happens_once_and_says_so(proxy, directory, file, how):
    fault = proxy.inject("PUT", file, **how)
    assert promote(directory, "tax", "live", 2, if_version=1)["previous"] == 1
    assert fault.hits
    assert moves(directory) == [(None, 1), (1, 2)]


@LOST_REPLIES
@pytest.mark.parametrize("file", ["4.whyso", "history.json"])
def test_an_upload_whose_reply_is_lost_is_stored_once_and_is_new(proxy, directory, file, how):
    fault = proxy.inject("PUT", file, **how)
    assert directory.add("tax", tree_file(3)) == (4, True)
    assert fault.hits
    assert [event.version for event in directory.history("tax") if isinstance(event, Upload)] == [1, 2, 3, 4]


@pytest.mark.parametrize("file", ["aliases.json", "history.json", "archive/2.whyso"])
def test_a_deletion_whose_reply_is_lost_still_archives(proxy, directory, store, prefix, file):
    fault = proxy.inject("PUT", file)
    directory.delete("tax", 2)
    assert fault.hits
    stored = [own["path"] for own in store.client.list(f"{prefix}/tax").collect() if "2.whyso" in own["path"]]
    assert stored == [f"{prefix}/tax/archive/2.whyso"]


def test_a_deletion_that_could_not_archive_is_finished_by_repeating_it(proxy, directory, store, prefix):
    proxy.inject("PUT", "archive/2.whyso", 403, lands=False, times=math.inf)
    with pytest.raises(Unavailable, match="Cannot move"):
        directory.delete("tax", 2)
    proxy.faults.clear()
    directory.delete("tax", 2)
    assert store.client.get(f"{prefix}/tax/archive/2.whyso").bytes() == tree_file(1)


def test_a_rollback_whose_reply_is_lost_goes_back_only_once(proxy, directory):
    for version in 2, 3:
        promote(directory, "tax", "live", version)
    proxy.inject("PUT", "aliases.json")
    assert roll_back(directory, "tax")["version"] == directory.aliases("tax")["live"] == 2


@pytest.mark.parametrize("rival", [1, 3], ids=["moves-it-back", "moves-it-on"])
def test_a_rival_who_acts_before_the_retry_is_neither_undone_nor_blamed(proxy, directory, healthy, rival):
    proxy.inject(
        "PUT", "aliases.json", meanwhile=lambda: promote(healthy, "tax", "live", rival, if_version=2)
    )
    assert promote(directory, "tax", "live", 2, if_version=1)["previous"] == 1
    assert directory.aliases("tax") == {"live": rival}
    assert moves(directory) == [(None, 1), (1, 2), (2, rival)]


def test_racing_admins_on_a_store_that_loses_replies_leave_one_true_history(proxy, directory):
    for file in "aliases.json", "history.json", ".whyso":
        proxy.inject("PUT", file, times=12)

    def release(mark):
        version, new = directory.add("tax", tree_file(mark))
        assert new
        return promote(directory, "tax", "live", version)["previous"], version

    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(release, range(3, 9)))
    assert directory.versions("tax") == list(range(1, 10))
    assert sorted(replies) == sorted(moves(directory)[1:])
    assert all(earlier[1] == later[0] for earlier, later in pairwise(moves(directory)))


def test_of_admins_who_race_to_make_the_same_conditional_move_one_wins(proxy, directory):
    proxy.inject("PUT", "aliases.json")
    with ThreadPoolExecutor(4) as pool:
        attempts = [pool.submit(promote, directory, "tax", "live", 2, if_version=1) for _ in range(4)]
    assert sorted(isinstance(attempt.exception(), Conflict) for attempt in attempts) == [
        False,
        True,
        True,
        True,
    ]
    assert moves(directory) == [(None, 1), (1, 2)]


def test_a_passing_conflict_is_waited_out_and_a_lasting_one_is_reported(proxy, directory):
    proxy.inject("PUT", "4.whyso", 409, lands=False, times=2)
    assert directory.add("tax", tree_file(3)) == (4, True)
    uploads = proxy.inject("PUT", "5.whyso", 409, lands=False, times=math.inf)
    promotions = proxy.inject("PUT", "aliases.json", 409, lands=False, times=math.inf)
    with pytest.raises(Unavailable, match="conflict"):
        directory.add("tax", tree_file(4))
    with pytest.raises(Unavailable, match="conflict"):
        promote(directory, "tax", "live", 2)
    assert max(uploads.hits, promotions.hits) <= 10
    assert moves(directory) == [(None, 1)]


@pytest.mark.parametrize("stray", ["/x", "tax//x", "tax/archive//x", "notes/a//b", "tax/../x"])
def test_a_key_with_an_empty_segment_is_passed_over(proxy, directory, prefix, stray):
    proxy.strays.append(f"{prefix}/{stray}")
    assert (directory.names(), directory.add("tax", tree_file(3))) == (["tax"], (4, True))


def test_a_server_is_not_stopped_by_such_keys_or_by_lost_replies(proxy, prefix):
    proxy.strays += [f"{prefix}/tax//x", f"{prefix}/notes/a//b"]
    with serving(f"s3://models/{prefix}") as server:
        assert server.get("/readyz").status == 200
        proxy.inject("PUT", "aliases.json")
        promoted = server.admin("PUT", "/v1/models/tax/aliases/live", {"version": 2, "if_version": 1})
        assert (promoted.status, promoted.json["previous"]) == (200, 1)
        assert server.post("/v1/models/tax/predict", ONE).json["version"] == 2
