"""Sentinels and bounds hold on every route, and the metadata tells of them."""

import json
import struct

import jsonschema
import pytest

from whyso.rulelang.compiler import compile_rules
from whyso.schema.spec import Spec
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes

RULES = "IF age is missing THEN ask IF home is missing THEN call IF age < 30 AND debt > 0 THEN no ELSE yes"
COLUMNS = {
    "age": {"label": "Age", "missing": [-1, 99, "n/a"], "min": 18, "max": 120, "change": "up"},
    "home": {"missing": ["unknown", 0]},
    "debt": {"missing": [-1], "required": True},
}
USUAL = {"age": 40, "home": "own", "debt": 0}
ANSWERS = [
    ({"age": 18}, "yes"),
    ({"age": 120}, "yes"),
    *(({"age": age}, "ask") for age in (-1, -1.0, 99, "n/a")),
    *(({"home": home}, "call") for home in ("unknown", 0)),
    *(({"age": age}, None) for age in (17.9, 121, -2, "none")),
    ({"debt": -1}, None),
]


@pytest.fixture
def api(api_with, tmp_path):
    api = api_with(decision_log=str(tmp_path / "log"))
    model = compile_rules(RULES, spec=Spec.of({"columns": COLUMNS}))
    api.admin("POST", "/v1/models/loans/versions", to_bytes(model, Card("compiled")))
    return api


def test_every_route_agrees_and_the_log_replays(api, whyso, models, tmp_path):
    def last_answer(path, body, predictions):
        status, reply = api.raw_post(path, json.dumps(body))
        assert status in (200, 422)
        return predictions(json.loads(reply))[-1] if status == 200 else None

    def v1(body):
        return last_answer(
            "/v1/models/loans/predict", body, lambda r: [own["prediction"] for own in r["results"]]
        )

    for changes, expected in ANSWERS:
        record = USUAL | changes
        # One by one, by columns, and by the fast path.
        for others in 0, 30, 450:
            assert v1({"records": [USUAL] * others + [record]}) == expected, changes
        assert v1({"columns": {name: [value] for name, value in record.items()}}) == expected, changes
        tensors = [{"name": n, "datatype": "FP64", "shape": [1], "data": [v]} for n, v in record.items()]
        body = {"inputs": tensors, "outputs": [{"name": "prediction"}]}
        assert last_answer("/v2/models/loans/infer", body, lambda r: r["outputs"][0]["data"]) == expected
    whyso("replay", tmp_path / "log", "--models", models)


def test_a_binary_tensor_has_sentinels_too(api):
    tensors = [
        {"name": "age", "datatype": "INT32", "shape": [2], "parameters": {"binary_data_size": 8}},
        {"name": "home", "datatype": "BYTES", "shape": [2], "data": ["own", "own"]},
        {"name": "debt", "datatype": "FP64", "shape": [2], "data": [0, 0]},
    ]
    head = json.dumps({"inputs": tensors}).encode()
    length = {"Inference-Header-Content-Length": str(len(head))}
    reply = api.post("/v2/models/loans/infer", head + struct.pack("<2i", 99, 98), headers=length)
    assert reply.json["outputs"][0]["data"] == ["ask", "yes"]


def test_the_metadata_holds_the_spec(api):
    metadata = api.get("/v1/models/loans").json
    assert COLUMNS["age"].items() <= metadata["features"][0].items()
    assert api.post("/v1/models/loans/predict", {"records": [metadata["example"]]}).status == 200
    validator = jsonschema.Draft202012Validator(metadata["record_schema"])
    assert [validator.is_valid(USUAL | changes) for changes, _ in ANSWERS] == [
        bool(own) for _, own in ANSWERS
    ]
