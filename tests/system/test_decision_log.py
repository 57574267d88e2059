"""The decision log under a real gunicorn."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

from tests.support.served import EVADER, ONE, stocked
from tests.support.server import eventually, serving
from whyso.monitoring.log_reader import LogReader

PREDICT = "/v1/models/tax/predict"


def test_every_answer_given_before_a_kill_is_logged_and_replays(whyso, tmp_path):
    answered = []

    def call_until_it_dies(server):
        with suppress(OSError, HTTPException):
            while True:
                results = server.post(PREDICT, {"records": [EVADER] * 20}).json["results"]
                answered.extend(result["decision_id"] for result in results)

    models = stocked(tmp_path / "models")
    with ThreadPoolExecutor(4) as callers, serving(models, "--decision-log", "log", workers=2) as server:
        calls = [callers.submit(call_until_it_dies, server) for _ in range(4)]
        eventually(lambda: len(answered) > 4000 or any(call.done() for call in calls))
        server.kill()
    assert len(answered) > 4000
    assert set(answered) <= {decision.id for decision in LogReader(tmp_path / "log")}
    assert json.loads(whyso("replay", "log", "--json").stdout)["same"] >= len(answered)


def test_without_its_log_the_server_gives_no_answer(tmp_path):
    log = tmp_path / "log"
    with serving(stocked(tmp_path / "models"), "--decision-log", log) as server:
        log.rename(tmp_path / "moved")
        log.touch()
        assert server.post(PREDICT, ONE).status == 503
        log.unlink()
        assert server.post(PREDICT, ONE).status == 200
