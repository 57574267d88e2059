"""A shadow's answers, which come from a real process. tests/system/test_traffic.py stops and kills it."""

import json
import math
import struct

import pandas as pd
import pytest

from tests.support.served import EVADER, ONE, numeric_file, rules_file, total, tree_file
from tests.support.server import eventually
from tests.support.tables import fit_model
from whyso.serving import shadows
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes

MODEL = "/v1/models/tax"
ANSWERED, DROPPED = "whyso_shadow_predictions_total", "whyso_shadow_dropped_total"


@pytest.fixture
def api(api_with, tmp_path):
    api = api_with(decision_log=str(tmp_path / "log"))
    yield api
    api.app.wsgi_app._service.shadows.close()


@pytest.fixture
def lines(tmp_path):
    def of(suffix):
        files = (tmp_path / "log").glob(f"*{suffix}")
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]

    return of


def shadow(api, content, model=MODEL):
    version = api.admin("POST", f"{model}/versions", content).json["version"]
    assert api.admin("PUT", f"{model}/traffic", {"shadow": version}).status == 200


def settled(api, records):
    """The metrics, once so many records are accounted for."""

    def scrape():
        text = api.get("/metrics").body
        return total(text, ANSWERED) + total(text, DROPPED) >= records and text

    return eventually(scrape)


def test_a_shadow_answers_every_form_of_request_and_changes_no_reply(api, lines):
    shadow(api, rules_file())
    records = [
        EVADER | {"income": income, "refund": refund} for income in (60, 95) for refund in ("No", "Yes")
    ]
    columns = {name: [record[name] for record in records] for name in EVADER}
    tensors = [
        {"name": name, "datatype": "FP64" if name == "income" else "BYTES", "shape": [4], "data": values}
        for name, values in columns.items()
    ]
    bypassed = api.post(f"{MODEL}@live/explain", {"records": records}).json
    reply = api.post(f"{MODEL}/explain", {"records": records}).json
    for result in (*reply["results"], *bypassed["results"]):
        del result["decision_id"]
    assert reply == bypassed
    api.post(f"{MODEL}/predict", {"columns": columns})
    api.raw_post(f"{MODEL}/predict", json.dumps({"records": records * 100}))
    api.post("/v2/models/tax/infer", {"inputs": tensors})
    api.post(f"{MODEL}/predict", {"records": [EVADER | {"refund": "Maybe"}], "unseen": "missing"})
    assert api.post(f"{MODEL}/predict", {"records": [{}]}).status == 422

    text, served, answers = settled(api, 413), lines(".jsonl")[4:], lines(".shadow")
    assert [(own["decision_id"], own["time"]) for own in answers] == [
        (own["id"], own["time"]) for own in served
    ]
    assert total(text, "whyso_predictions_total", version="2") == total(text, DROPPED) == 0
    again = json.dumps({"records": [line["record"] for line in served], "unseen": "missing"})
    expected = json.loads(api.raw_post(f"{MODEL}@2/predict", again)[1])
    agreements = 0
    for answer, result, line in zip(answers, expected["results"], served, strict=True):
        assert (answer["version"], answer["sha256"]) == (2, expected["sha256"])
        assert (answer["prediction"], answer["probabilities"]) == (
            result["prediction"],
            result["probabilities"],
        )
        agreements += answer["prediction"] == line["prediction"]
    assert total(text, "whyso_shadow_agreements_total", model="tax", version="2") == agreements


def test_a_shadow_reads_a_matrix_by_the_served_order_and_ignores_columns_that_it_lacks(api, lines):
    model = "/v1/models/levels"
    api.admin("POST", f"{model}/versions", numeric_file())
    table = pd.DataFrame({"c": [0, 1] * 10, "a": range(20), "level": ["low"] * 10 + ["high"] * 10})
    shadow(api, to_bytes(fit_model("c45", table, min_leaf=1), Card("c45")), model)
    size = {"binary_data_size": 96}
    head = json.dumps({"inputs": [{"name": "x", "datatype": "FP64", "shape": [4, 3], "parameters": size}]})
    body = head.encode() + struct.pack("<12d", 2, 1, 0, 7, 1, 0, 15, 1, 0, math.nan, 1, 0)
    api.post("/v2/models/levels/infer", body, headers={"Inference-Header-Content-Length": str(len(head))})
    assert total(settled(api, 4), ANSWERED) == 4
    assert [line["prediction"] for line in lines(".shadow")[:3]] == ["low", "low", "high"]


def test_a_refused_record_costs_the_shadow_only_that_record(api, lines):
    table = pd.DataFrame({"marital_status": ["Single", "Married"] * 10, "cheat": ["Yes", "No"] * 10})
    shadow(api, to_bytes(fit_model("c45", table), Card("c45")))
    records = [EVADER, EVADER | {"marital_status": "Divorced"}, EVADER]
    results = api.post(f"{MODEL}/predict", {"records": records}).json["results"]
    assert total(settled(api, 3), DROPPED, cause="refused") == 1
    assert [line["decision_id"] for line in lines(".shadow")] == [own["decision_id"] for own in results[::2]]


def test_a_shadow_that_does_not_load_is_counted_and_logged_once_until_it_is_mended(api, models, logged):
    shadow(api, tree_file(1))
    (models / "tax" / "2.whyso").write_bytes(b"damaged")
    for count in (1, 2):
        assert api.post(f"{MODEL}/predict", ONE).status == 200
        assert total(settled(api, count), DROPPED, cause="failed") == count
    (warning,) = (line for line in logged() if line["event"] == "shadow")
    assert (warning["version"], "cannot be loaded" in warning["message"]) == (2, True)
    (models / "tax" / "2.whyso").write_bytes(tree_file(1))
    api.post(f"{MODEL}/predict", ONE)
    assert total(settled(api, 3), ANSWERED) == 1


def test_requests_that_waited_too_long_are_dropped(api, monkeypatch):
    monkeypatch.setattr(shadows, "_MAX_WAITING_SECONDS", 0)
    shadow(api, tree_file(1))
    api.post(f"{MODEL}/predict", {"records": [EVADER] * 3})
    assert total(settled(api, 3), DROPPED, cause="load") == 3


def test_a_process_that_cannot_start_fails_no_caller(api, monkeypatch, logged):
    monkeypatch.setattr("sys.executable", "/absent/python")
    shadow(api, tree_file(1))
    assert api.post(f"{MODEL}/predict", ONE).status == 200
    assert total(settled(api, 1), DROPPED, cause="failed") == 1
    assert any("cannot be started" in line.get("message", "") for line in logged())
