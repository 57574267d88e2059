"""Which version answers a bare name while there is a canary."""

import json

import pytest

from tests.support.served import EVADER, ONE, rules_file, total

MODEL = "/v1/models/tax"
TENSORS = [
    {"name": name, "datatype": "FP64" if name == "income" else "BYTES", "shape": [1], "data": [value]}
    for name, value in EVADER.items()
]


@pytest.fixture(autouse=True)
def canary(api):
    def set_to(percent):
        traffic = {"canary": {"version": 2, "percent": percent}, "force": True}
        assert api.admin("PUT", f"{MODEL}/traffic", traffic).status == 200

    api.admin("POST", f"{MODEL}/versions", rules_file())
    set_to(30)
    return set_to


def version(api, body, path=f"{MODEL}/predict"):
    return json.loads(api.raw_post(path, json.dumps(body))[1])["version"]


def chosen(api, count=300):
    return {case for case in range(count) if version(api, ONE | {"ids": [f"case-{case}"]}) == 2}


def test_an_id_keeps_its_version_on_another_server_and_as_the_share_grows(api, api_with, canary):
    first = chosen(api)
    assert 70 <= len(first) <= 110
    assert chosen(api_with()) == first
    canary(60)
    assert chosen(api) > first


def test_requests_without_ids_are_shared_out_at_random(api):
    answered = [version(api, ONE) for _ in range(400)]
    assert 60 <= answered.count(2) <= 180  # Over six standard deviations each way.
    assert total(api.get("/metrics").body, "whyso_predictions_total", version="2") == answered.count(2)


def test_the_first_id_decides_on_every_route_and_for_the_whole_batch(api):
    seen = set()
    for case in range(12):
        expected = version(api, ONE | {"ids": [case]})
        batch = {"records": [EVADER] * 400, "ids": [str(case), *range(399)]}
        columns = {"columns": {name: [value] for name, value in EVADER.items()}, "ids": [case]}
        assert version(api, batch) == version(api, columns, f"{MODEL}/explain") == expected
        inferred = api.post("/v2/models/tax/infer", {"inputs": TENSORS, "id": str(case)})
        assert inferred.json["model_version"] == str(expected)
        seen.add(expected)
    assert seen == {1, 2}


def test_the_canarys_reply_and_log_lines_are_its_own(api_with, canary, tmp_path, logged):
    canary(100)
    api = api_with(decision_log=str(tmp_path / "log"))
    reply = api.post(f"{MODEL}/predict", ONE).json
    (line,) = (json.loads(file.read_bytes()) for file in (tmp_path / "log").iterdir())
    assert (line["version"], logged()[-1]["version"]) == (2, 2)
    direct = api.post(f"{MODEL}@2/predict", ONE).json
    assert (reply["sha256"], line["reason"]) == (direct["sha256"], direct["results"][0]["reason"])


def test_a_selector_bypasses_the_canary(api, canary):
    canary(100)
    assert [version(api, ONE, f"{MODEL}{selector}/predict") for selector in ("", "@live", "@1")] == [2, 1, 1]
    for path in "tax@live", "tax/versions/live":
        assert api.post(f"/v2/models/{path}/infer", {"inputs": TENSORS}).json["model_version"] == "1"
    assert api.get(MODEL).json["version"] == 1


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b'{"ids": 3}',
        b'{"ids": [{}]}',
        b'{"ids": ["\xff"]}',
        b'{"ids": ["\\ud800"]}',
        b"[" * 10**5,
    ],
    ids=len,
)
def test_a_bad_body_is_refused_as_without_a_canary(api, body):
    for text in body, b'{"columns": %b}' % body:
        refusal = api.raw_post(f"{MODEL}/predict", text)
        assert refusal == api.raw_post(f"{MODEL}@live/predict", text)
        assert refusal[0] < 500


def test_the_live_version_stands_in_for_a_damaged_canary(api, canary, models, logged):
    canary(100)
    (models / "tax" / "2.whyso").write_bytes(b"damaged")
    assert version(api, ONE) == 1
    assert "tax@2 cannot be loaded" in logged()[-1]["canary_fault"]
