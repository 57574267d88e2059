import gzip
import json
from urllib.parse import quote

import pytest

from tests.support.served import EVADER, ONE, numeric_file

OUTCOMES = "/v1/models/tax/outcomes"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


@pytest.fixture
def api(api_with, log):
    return api_with(decision_log=str(log), max_records=10)


def decided(api, caller_id, income=95):
    body = {"records": [EVADER | {"income": income}], "ids": [caller_id]}
    return api.post("/v1/models/tax/predict", body).json["results"][0]["decision_id"]


def looked_up(api, wanted):
    return api.admin("GET", f"/v1/models/tax/decisions/{quote(str(wanted))}")


@pytest.mark.parametrize("caller_id", ["case-17", 95, -3, 'a/b "é"'])
def test_a_callers_id_finds_its_latest_decision(api, caller_id):
    first, second, _ = decided(api, caller_id, 10), decided(api, caller_id, 20), decided(api, "other")
    latest = looked_up(api, caller_id).json
    assert (latest["id"], latest["record"]["income"], latest["caller_id"]) == (second, 20, caller_id)
    assert looked_up(api, first).json["record"]["income"] == 10


def test_a_lookup_reads_rotated_files_and_keeps_to_its_model(api, log):
    wanted = decided(api, "case-17")
    (file,) = log.iterdir()
    file.with_suffix(".jsonl.2.gz").write_bytes(gzip.compress(file.read_bytes() + b'{"id":"case-17'))
    file.unlink()
    api.admin("POST", "/v1/models/sums/versions", numeric_file())
    api.post("/v1/models/sums/predict", {"records": [{"a": 1}], "ids": ["case-17"]})
    assert looked_up(api, "case-17").json["id"] == wanted
    assert (looked_up(api, "case-1").status, looked_up(api, "Single").status) == (404, 404)


def test_outcomes_go_to_a_file_of_their_own(api, log):
    outcomes = [{"id": 17, "label": "yes"}, {"decision_id": decided(api, 18), "label": "No"}]
    assert api.admin("POST", OUTCOMES, {"outcomes": outcomes}).json == {"model": "tax", "outcomes": 2}
    (file,) = log.glob("*.outcomes")
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    assert [{key: line[key] for key in sent} for line, sent in zip(lines, outcomes, strict=True)] == outcomes
    assert len(list(log.glob("*.jsonl"))) == 1


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        ({"id": 1, "label": "Maybe"}, "Outcome 1 has the label 'Maybe', which is not one of 'No', 'Yes'."),
        ({"id": 1, "label": None}, "a class or a number"),
        ({"id": 1.5, "label": "No"}, "a string or a whole number"),
        ({"label": "No"}, "either 'id' or 'decision_id'"),
        ({"id": 1, "decision_id": "a", "label": "No"}, "either 'id' or 'decision_id'"),
        ("No", "must be an object"),
    ],
)
def test_one_bad_outcome_refuses_them_all(api, log, outcome, cause):
    reply = api.admin("POST", OUTCOMES, {"outcomes": [{"id": 0, "label": "No"}, outcome]})
    assert (reply.status, cause in reply.json["error"], list(log.iterdir())) == (422, True, [])


def test_other_requests_are_refused_by_their_cause(api, api_with):
    assert api.admin("POST", OUTCOMES, {"outcomes": [{"id": 0, "label": "No"}] * 11}).status == 413
    assert [api.admin("POST", OUTCOMES, body).status for body in ({}, ONE, {"outcomes": 1})] == [422] * 3
    assert api.admin("POST", "/v1/models/none/outcomes", {"outcomes": []}).status == 404
    assert api.get("/v1/models/tax/monitoring?since=yesterday").status == 422
    bare = api_with()
    for reply in bare.admin("POST", OUTCOMES, {}), looked_up(bare, 1), bare.get("/v1/models/tax/monitoring"):
        assert (reply.status, "--decision-log" in reply.json["error"]) == (409, True)
