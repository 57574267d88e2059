"""Two replicas on SeaweedFS, all on loopback. Needs `weed`."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from tests.support.seaweed import SECRET, running_seaweed
from tests.support.served import ONE, total, tree_file
from tests.support.server import HOST, eventually, serving
from whyso.store.repository.bucket import BucketStorage

TAX = Path(__file__).parents[1] / "textbook" / "tax.csv"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with running_seaweed(tmp_path_factory.mktemp("seaweed")) as seaweed:
        yield seaweed


@pytest.fixture(scope="module")
def replicas(store):
    """Each has two workers, and a temporary folder of its own, as on two machines."""
    with serving("s3://models/shared", workers=2) as one, serving("s3://models/shared", workers=2) as other:
        yield one, other


def upload(replica, name, mark):
    return replica.admin("POST", f"/v1/models/{name}/versions", tree_file(mark))


def promote(replica, name, version, **more):
    return replica.admin("PUT", f"/v1/models/{name}/aliases/live", {"version": version, **more})


def answering(replica, name):
    return replica.post(f"/v1/models/{name}/predict", ONE).json.get("version")


@contextmanager
def under_load(replicas, name):
    """Gives the statuses of all the requests that are made meanwhile."""
    statuses, done = [], threading.Event()

    def ask(replica):
        while not done.wait(0.01):
            with closing(replica.connect()) as connection:
                # Shorter than the wait for a frozen store, so that a request which touches it fails.
                connection.timeout = 4
                statuses.append(replica.post(f"/v1/models/{name}/explain", ONE, connection=connection).status)

    with ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(ask, replica) for replica in replicas * 2]
        try:
            yield statuses
        finally:
            done.set()
    for caller in callers:
        caller.result()


def test_the_store_lets_one_of_many_conditional_writers_win(store):
    bucket = BucketStorage.at("s3://models/conditions")
    with ThreadPoolExecutor(8) as pool:
        for key in ("a/1", "a/2", "a/3"):
            created = list(pool.map(bucket.create, [key] * 8, [b"%d" % n for n in range(8)]))
            assert created.count(True) == 1
            first = bucket.read(key)
            assert first == b"%d" % created.index(True)
            swapped = list(pool.map(bucket.swap, [key] * 8, [first] * 8, [b"+%d" % n for n in range(8)]))
            assert swapped.count(True) == 1
            assert bucket.read(key) == b"+%d" % swapped.index(True)


def test_commands_train_into_the_bucket_and_replicas_serve_it(replicas, whyso):
    models = ("--models", "s3://models/shared")
    for algorithm in ("c45", "ripper"):
        whyso("train", TAX, "--target=cheat", "--algorithm", algorithm, "--folds=0", "--name=taught", *models)
    assert [answering(replica, "taught@2") for replica in replicas] == [2, 2]
    whyso("promote", "taught@2", "--force", *models)
    eventually(lambda: [answering(replica, "taught") for replica in replicas] == [2, 2])
    listed = {model["name"]: model for model in json.loads(whyso("list", "--json", *models).stdout)["models"]}
    assert listed["taught"]["aliases"] == {"live": 2}
    assert listed["taught"] in replicas[0].get("/v1/models").json["models"]
    assert not list(Path().iterdir())


def test_racing_uploads_get_a_number_each(replicas):
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda mark: upload(replicas[mark % 2], "raced", mark), range(20)))
    assert [reply.status for reply in replies] == [201] * 20
    assert sorted(reply.json["version"] for reply in replies) == list(range(1, 21))
    for mark, reply in enumerate(replies):
        fetched = replicas[1 - mark % 2].admin("GET", f"/v1/models/raced@{reply.json['version']}/file")
        assert fetched.body == tree_file(mark)
    assert [answering(replica, "raced") for replica in replicas] == [1, 1]


def test_one_of_racing_conditional_promotions_wins(replicas):
    for mark in range(7):
        upload(replicas[0], "contested", mark)
    with ThreadPoolExecutor(6) as pool:
        replies = pool.map(lambda n: promote(replicas[n % 2], "contested", n, if_version=1), range(2, 8))
        assert sorted(reply.status for reply in replies) == [200] + [409] * 5


def test_a_promotion_shows_at_once_on_its_replica_and_soon_on_the_other(replicas):
    here, there = replicas
    upload(here, "moved", 0)
    with under_load(replicas, "moved") as statuses:
        for version in (2, 3, 4):
            assert upload(there, "moved", version).json["version"] == version
            assert promote(here, "moved", version).status == 200
            assert {answering(here, "moved") for _ in range(20)} == {version}
            assert here.admin("DELETE", f"/v1/models/moved/versions/{version - 1}").status == 204
            eventually(lambda version=version: answering(there, "moved") == version)
    assert set(statuses) == {200}
    assert there.post("/v1/models/moved@1/predict", ONE).status == 404


def test_a_canary_and_a_shadow_reach_the_other_replica(replicas):
    here, there = replicas
    for mark in range(3):
        upload(here, "split", mark)
    traffic = {"shadow": 2, "canary": {"version": 3, "percent": 50}}
    assert here.admin("PUT", "/v1/models/split/traffic", traffic).status == 200

    def versions(replica):
        replies = (replica.post("/v1/models/split/predict", ONE | {"ids": [case]}) for case in range(20))
        return [reply.json["version"] for reply in replies]

    chosen = versions(here)
    assert set(chosen) == {1, 3}
    eventually(lambda: versions(there) == chosen)
    eventually(lambda: total(there.get("/metrics").body, "whyso_shadow_predictions_total", version="2") >= 20)
    promote(here, "split", 2)
    eventually(lambda: set(versions(there)) == {2})


def test_traffic_history_and_rollbacks_are_shared_by_replicas_and_commands(replicas, whyso):
    here, there = replicas
    model, models = "/v1/models/tried", ("--models", "s3://models/shared")
    for mark in range(3):
        upload(here, "tried", mark)
    assert here.admin("PUT", f"{model}/traffic", {"shadow": 2}).status == 200
    assert [here.get(f"{model}/traffic").json for _ in range(10)] == [{"shadow": 2}] * 10
    assert there.admin("DELETE", f"{model}/versions/2").status == 409
    eventually(lambda: there.get(f"{model}/traffic").json == {"shadow": 2})
    whyso("promote", "tried@2", *models)
    eventually(lambda: there.get(f"{model}/traffic").json == {})
    promote(here, "tried", 3)
    assert there.admin("POST", f"{model}/rollback").json["version"] == 2
    assert "version 1" in whyso("rollback", "tried", *models).stdout
    history = json.loads(whyso("history", "tried", "--json", *models).stdout)
    assert here.get(f"{model}/history").json == history
    assert there.admin("DELETE", f"{model}?if_version=1").status == 204
    assert "tried" not in [own["name"] for own in there.get("/v1/models").json["models"]]


@pytest.mark.parametrize("outage", ["frozen", "killed"])
def test_replicas_serve_through_an_outage_and_refuse_changes(store, replicas, outage):
    here, there = replicas
    unasked = f"{outage}-unasked"
    for name, mark in [(unasked, 0), (outage, 0), (outage, 1)]:
        assert upload(here, name, mark).status == 201
    assert answering(there, f"{outage}@2") == 2
    complaints = there.log_text().count("in the object store")

    with under_load(replicas, outage) as statuses, getattr(store, outage)():
        for refused in (upload(here, outage, 2), promote(there, outage, 2)):
            assert (refused.status, refused.json["code"]) == (503, "unavailable")
            assert "object store" in refused.json["error"]
        eventually(lambda: there.log_text().count("in the object store") > complaints)
        assert answering(there, unasked) == 1
        assert there.get("/readyz").status == there.get("/v1/models").status == 200
        assert there.post("/v1/models/unheard-of/predict", ONE).status == 503
    assert set(statuses) == {200}

    eventually(lambda: promote(here, outage, 2).status == 200)
    eventually(lambda: answering(there, outage) == 2)
    assert upload(there, outage, 2).json["version"] == 3
    assert SECRET not in here.log_text() + there.log_text()


def test_a_shadow_loads_during_an_outage(store, replicas):
    here = replicas[0]
    for mark in range(2):
        upload(here, "unlit", mark)
    assert here.admin("PUT", "/v1/models/unlit/traffic", {"shadow": 2}).status == 200
    with store.frozen():
        assert answering(here, "unlit") == 1
        eventually(lambda: total(here.get("/metrics").body, "whyso_shadow_predictions_total", model="unlit"))
    eventually(lambda: promote(here, "unlit", 2).status == 200)


def test_a_server_whose_bucket_does_not_exist_is_never_ready(store):
    with serving("s3://no-such-bucket") as server:
        assert server.get("/readyz").status == 503
        eventually(lambda: "bucket does not exist" in server.log_text())
        assert server.get("/readyz").status == 503


@pytest.mark.parametrize(("worker", "patched"), [("sync", False), ("gevent", False), ("gevent", True)])
def test_a_preloaded_application_serves_a_bucket(replicas, tmp_path, worker, patched):
    name, config = f"preloaded-{worker}-{patched}", tmp_path / "config.py"
    config.write_text("from gevent import monkey; monkey.patch_all()" if patched else "")
    upload(replicas[0], name, 0)
    gunicorn = [sys.executable, "-m", "gunicorn", "--preload", "--workers=2", f"--worker-class={worker}"]
    command = [
        *gunicorn,
        f"--bind={HOST}:0",
        f"--config={config}",
        "--no-control-socket",
        "whyso.api:create_app()",
    ]
    with serving("s3://models/shared", command=command, require_models=name) as server:
        eventually(lambda: server.get("/readyz").status == 200)
        assert upload(server, name, 1).status == 201
        assert promote(server, name, 2).status == 200
        assert {answering(server, name) for _ in range(10)} == {2}


def test_a_server_that_starts_in_an_outage_becomes_ready_after_it(store, replicas):
    upload(replicas[0], "awaited", 0)
    with ExitStack() as running:
        with store.frozen():
            late = running.enter_context(serving("s3://models/shared", require_models="awaited"))
            assert late.get("/readyz").status == 503
            assert late.post("/v1/models/awaited/predict", ONE).status == 503
        eventually(lambda: late.get("/readyz").status == 200)
        assert answering(late, "awaited") == 1


@pytest.mark.parametrize(
    ("variables", "location", "cause"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, "s3://models/shared", "signature"),
        ({}, "s3://no-such-bucket", "bucket does not exist"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(store, variables, location, cause):
    command = [sys.executable, "-m", "whyso", "list", "--models", location]
    run = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert run.returncode == 1
    assert cause in run.stderr
    assert run.stderr.count("\n") == 1


def test_a_server_stops_cleanly_while_it_waits_for_the_store(store):
    with store.frozen(), serving("s3://models/shared") as server:
        server.process.terminate()
        assert server.process.wait() == 0
        assert not [line for line in server.log() if line["level"] not in ("info", "warning")]
        assert all(line.startswith("{") for line in server.log_text().splitlines())
