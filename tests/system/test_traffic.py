"""Shadows and canaries under a real gunicorn."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.served import EVADER, ONE, rules_file, stocked, total, tree_file
from tests.support.server import eventually, serving
from whyso.store.repository.location import open_directory

PREDICT, TRAFFIC = "/v1/models/tax/predict", "/v1/models/tax/traffic"
ANSWERED, DROPPED = "whyso_shadow_predictions_total", "whyso_shadow_dropped_total"


@pytest.fixture
def models(tmp_path):
    directory = open_directory(stocked(tmp_path / "models"))
    directory.add("tax", rules_file())
    directory.add("tax", tree_file(1))
    return tmp_path / "models"


def counted(server, name, **labels):
    return total(server.get("/metrics").body, name, **labels)


def children(process):
    return [int(child) for child in Path(f"/proc/{process}/task/{process}/children").read_text().split()]


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def versions_of_cases(server):
    with ThreadPoolExecutor(4) as callers:
        replies = callers.map(lambda case: server.post(PREDICT, ONE | {"ids": [case]}), range(200))
        return [reply.json["version"] for reply in replies]


def test_traffic_holds_across_workers_and_a_restart(models, tmp_path):
    log = tmp_path / "log"
    with serving(models, workers=2, decision_log=log) as server:
        server.admin("PUT", TRAFFIC, {"shadow": 2, "canary": {"version": 3, "percent": 25}})
        before = versions_of_cases(server)
        assert 30 <= before.count(3) == 200 - before.count(1) <= 70
        eventually(lambda: counted(server, ANSWERED, version="2") == 200)
    with serving(models, workers=2, decision_log=log) as server:
        assert versions_of_cases(server) == before
        eventually(lambda: counted(server, ANSWERED, version="2") == 200)
        server.admin("PUT", TRAFFIC, {})
        assert set(versions_of_cases(server)) == {1}

    def logged(suffix, key):
        return [json.loads(line)[key] for file in log.glob(suffix) for line in file.read_bytes().splitlines()]

    shadowed = logged("*.shadow", "decision_id")
    assert len(shadowed) == len(set(shadowed) & set(logged("*.jsonl", "id"))) == 400


def test_a_frozen_or_killed_shadow_holds_up_nobody_and_every_record_is_counted(models):
    large = json.dumps({"records": [EVADER]}).encode() + b" " * 2**20
    with serving(models) as server:
        server.admin("PUT", TRAFFIC, {"shadow": 2})
        server.post(PREDICT, ONE)
        eventually(lambda: counted(server, ANSWERED))
        (process,) = children(server.workers()[0])
        os.kill(process, signal.SIGSTOP)
        assert {server.post(PREDICT, large).status for _ in range(30)} == {200}
        assert counted(server, DROPPED, cause="load") >= 14
        os.kill(process, signal.SIGKILL)
        eventually(lambda: counted(server, DROPPED) == 30)
        assert any("status -9" in line["message"] for line in server.log() if line["event"] == "shadow")
        eventually(lambda: server.post(PREDICT, ONE).status == 200 and counted(server, ANSWERED) > 1)


@pytest.mark.parametrize("stop", [os.kill, os.killpg])
def test_a_stopping_server_lets_its_shadow_finish_and_leaves_no_process(models, tmp_path, stop):
    with serving(models, decision_log=tmp_path / "log") as server:
        server.admin("PUT", TRAFFIC, {"shadow": 2})
        server.post(PREDICT, ONE)
        eventually(lambda: counted(server, ANSWERED))
        (process,) = children(server.workers()[0])
        server.post(PREDICT, {"records": [EVADER] * 9})
        stop(server.process.pid, signal.SIGTERM)
        assert server.process.wait() == 0
        eventually(lambda: has_ended(process))
        assert "Traceback" not in server.log_text()
    (file,) = (tmp_path / "log").glob("*.shadow")
    assert len(file.read_bytes().splitlines()) == 10
