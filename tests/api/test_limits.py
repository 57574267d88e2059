import gzip
import json
import zlib

import pytest

from tests.support.served import EVADER, ONE, tree_file
from whyso.api.settings import Settings
from whyso.errors import InvalidInput
from whyso.serving.admission import Job

PREDICT, EXPLAIN = "/v1/models/tax/predict", "/v1/models/tax/explain"


def test_a_body_may_be_as_long_as_the_limit_and_no_longer(api_with):
    body = json.dumps(ONE).encode().ljust(300_000)
    api = api_with(max_body_bytes=len(body))
    # More often than the bodies that fit in memory at once, so each must give its share back.
    assert {api.post(PREDICT, body).status for _ in range(20)} == {200}
    assert api.post(PREDICT, body + b" ").status == 413


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_compressed_body_is_held_to_the_limit_once_inflated(api_with, encoding, compress):
    body, headers = json.dumps(ONE).encode().ljust(2**20), {"Content-Encoding": encoding}
    api = api_with(max_body_bytes=len(body))
    assert api.post(PREDICT, compress(body), headers=headers).json == api.post(PREDICT, ONE).json
    assert api.post(PREDICT, compress(body + b" "), headers=headers).status == 413
    for damaged in body, compress(body)[:-3], compress(body) + b"more", b"":
        assert api.post(PREDICT, damaged, headers=headers).status == 400


@pytest.mark.parametrize("number", ["nan", "inf", "-inf"])
def test_a_bare_nan_is_named_with_the_remedy(api, number):
    reply = api.post(PREDICT, {"records": [{"né": "é", "income": float(number)}]})
    assert (reply.status, "write null" in reply.json["error"]) == (400, True)


def test_records_and_columns_are_counted(api_with):
    api = api_with(max_records=2)
    assert api.post(PREDICT, {"records": [EVADER] * 2}).status == 200
    assert api.post(PREDICT, {"records": [EVADER] * 3}).status == 413
    assert api.post(PREDICT, {"columns": {name: [value] * 3 for name, value in EVADER.items()}}).status == 413


def test_error_details_are_capped(api_with):
    assert len(api_with(max_error_details=7).post(PREDICT, {"records": [{}] * 50}).json["details"]) == 7


def test_a_model_past_its_limit_is_refused(api_with):
    api = api_with(max_model_bytes=len(tree_file(1)) - 1)
    assert api.admin("POST", "/v1/models/tax/versions", tree_file(1)).status == 413


@pytest.mark.parametrize(("depth", "status"), [(900, 422), (100_000, 400), (2_000_000, 413)])
@pytest.mark.parametrize(
    "template",
    [
        b'{"records": [{"refund": %b}]}',
        b'{"records": [], "ids": %b}',
        b'{"records": [], "counterfactual": %b}',
    ],
)
def test_deep_nesting_is_refused(api, template, depth, status):
    assert api.post(EXPLAIN, template % (b"[" * depth + b"]" * depth)).status == status


def test_work_past_the_budget_is_refused_with_a_batch_size_that_fits(api_with):
    api = api_with(max_work_seconds=0.02)
    reply = api.post(EXPLAIN, {"records": [EVADER] * 10_000})
    assert reply.status == 413
    fitting = int(reply.json["error"].partition("at most ")[2].split()[0].replace(",", ""))
    assert api.post(EXPLAIN, {"records": [EVADER] * (fitting // 4)}).status == 200


def test_work_that_was_underestimated_is_stopped(api_with, monkeypatch):
    monkeypatch.setattr(Job, "seconds", lambda job: 0.02)
    monkeypatch.setattr("whyso.serving.admission._timed", lambda work: (work(), 60.0))
    assert api_with().post(PREDICT, {"records": [EVADER] * 4}).status == 413


def test_a_reply_past_its_limit_is_refused(api_with):
    reply = api_with(max_reply_bytes=1_000_000).post(EXPLAIN, {"records": [EVADER] * 10_000})
    assert reply.status == 413
    assert "The reply would pass" in reply.json["error"]


def test_a_flag_wins_over_its_variable(monkeypatch):
    monkeypatch.setenv("WHYSO_MODELS", "there")
    monkeypatch.setenv("WHYSO_MAX_RECORDS", "5")
    monkeypatch.setenv("WHYSO_LOG_REQUESTS", "false")
    assert Settings.from_environment(models="here") == Settings(
        models="here", max_records=5, log_requests=False
    )


@pytest.mark.parametrize("text", ["many", "0", "1.5"])
def test_a_bad_setting_is_named(monkeypatch, text):
    monkeypatch.setenv("WHYSO_MAX_RECORDS", text)
    with pytest.raises(InvalidInput, match="WHYSO_MAX_RECORDS"):
        Settings.from_environment()
