import json
import math
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.served import EVADER, numeric_file, total
from whyso import load
from whyso.api.v2.inputs import columns_of
from whyso.api.v2.requests import read_request
from whyso.errors import WhysoError
from whyso.store.format.model_file import from_bytes

INFER = "/v2/models/tax/infer"
JSON_LENGTH = "Inference-Header-Content-Length"
RECORDS = [EVADER, EVADER | {"refund": "Yes"}, EVADER | {"income": None}]


def tensor(name, data, datatype="FP64", shape=None):
    return {"name": name, "datatype": datatype, "shape": shape or [len(data)], "data": data}


def inputs_of(records):
    kinds = {"income": "FP64", "marital_status": "BYTES", "refund": "BYTES"}
    return [tensor(name, [record[name] for record in records], kind) for name, kind in kinds.items()]


def binary(name, datatype, shape, content):
    return {
        "name": name,
        "datatype": datatype,
        "shape": shape,
        "parameters": {"binary_data_size": len(content)},
    }


def framed(*texts):
    return b"".join(struct.pack("<I", len(text)) + text for text in texts)


def post_binary(api, path, request, content):
    head = json.dumps(request).encode()
    return api.post(path, head + content, headers={JSON_LENGTH: str(len(head))})


def outputs(reply):
    assert reply.status == 200, reply.body
    return {output["name"]: output["data"] for output in reply.json["outputs"]}


@pytest.fixture
def sums(api):
    api.admin("POST", "/v1/models/sums/versions", numeric_file())
    return "/v2/models/sums/infer"


def test_the_server_and_its_models_describe_themselves(api):
    assert api.get("/v2").json["extensions"] == ["binary_tensor_data"]
    assert api.get("/v2/health/live").json == {"live": True}
    assert api.get("/v2/health/ready").json == {"ready": True}
    assert api.get("/v2/models/tax/versions/live/ready").json == {"name": "tax", "ready": True}
    model = api.get("/v2/models/tax/versions/1").json
    assert (model, model["versions"]) == (api.get("/v2/models/tax").json, ["1"])
    assert [(one["name"], one["datatype"]) for one in model["inputs"]] == [
        ("refund", "BYTES"),
        ("marital_status", "BYTES"),
        ("income", "FP64"),
    ]
    assert [output["name"] for output in model["outputs"]] == ["prediction", "reason", "p_No", "p_Yes"]


def test_what_is_not_there_is_not_ready(api_with):
    api = api_with(require_models="absent")
    assert api.get("/v2/health/ready").status == 503
    assert api.get("/v2/models/absent/ready").status == 404
    assert api.get("/v2/models/tax/versions/2/ready").status == 404
    assert api.get("/v2/models/tax@1/versions/1/ready").status == 422


@pytest.mark.parametrize("copies", [0, 1, 3000])
def test_tensors_give_what_records_give(api, models, copies):
    reply = api.post(INFER, {"id": "42", "model_name": "tax", "inputs": inputs_of(RECORDS * copies)})
    results = load(models / "tax/1.whyso").predict(RECORDS) * copies
    assert (reply.json["model_name"], reply.json["model_version"], reply.json["id"]) == ("tax", "1", "42")
    assert outputs(reply) == {
        "prediction": [result["prediction"] for result in results],
        "reason": [result["reason"] for result in results],
        **{f"p_{label}": [result["probabilities"][label] for result in results] for label in ("No", "Yes")},
    }
    assert total(api.get("/metrics").body, "whyso_predictions_total") == 3 * copies


def test_binary_and_json_tensors_mix_in_both_directions(api):
    incomes, refunds = struct.pack("<3f", 95, 95, math.nan), framed(b"No", b"Yes", b"No")
    inputs = [
        binary("income", "FP32", [3, 1], incomes),
        tensor("marital_status", ["Single"] * 3, "BYTES"),
        binary("refund", "BYTES", [3], refunds),
    ]
    wanted = [
        {"name": "p_Yes"},
        {"name": "reason", "parameters": {"binary_data": False}},
        {"name": "prediction"},
    ]
    request = {"inputs": inputs, "outputs": wanted, "parameters": {"binary_data_output": True}}
    reply = post_binary(api, INFER, request, incomes + refunds)
    plain, length = outputs(api.post(INFER, {"inputs": inputs_of(RECORDS)})), int(reply.headers[JSON_LENGTH])
    chances, reasons, labels = json.loads(reply.body[:length])["outputs"]
    assert reasons["data"] == plain["reason"]
    assert (chances["parameters"], "data" in labels) == ({"binary_data_size": 24}, False)
    assert reply.body[length:] == struct.pack("<3d", *plain["p_Yes"]) + framed(
        *map(str.encode, plain["prediction"])
    )


@pytest.mark.parametrize("data", [[1, 9, 0, 8, 2, 0], [[1, 9, 0], [8, 2, 0]]])
def test_a_matrix_is_read_in_the_order_of_the_metadata(api, sums, data):
    names = [one["name"] for one in api.get("/v2/models/sums").json["inputs"]]
    records = [dict(zip(names, row, strict=True)) for row in ([1, 9, 0], [8, 2, 0])]
    results = api.post("/v1/models/sums/predict", {"records": records}).json["results"]
    reply = api.post(
        sums, {"inputs": [tensor("input-0", data, shape=[2, 3])], "outputs": [{"name": "prediction"}]}
    )
    assert (
        outputs(reply)
        == {"prediction": [result["prediction"] for result in results]}
        == {"prediction": ["low", "high"]}
    )


def test_warnings_come_as_a_parameter(api):
    request = {"inputs": inputs_of([EVADER, EVADER | {"refund": "maybe"}])}
    assert api.post(INFER, request).json["details"][0]["feature"] == "refund"
    reply = api.post(INFER, request | {"parameters": {"unseen": "missing"}})
    (warning,) = json.loads(reply.json["parameters"]["warnings"])
    assert (warning["record"], warning["code"]) == (1, "unseen_category")


def test_decisions_are_logged_with_their_records(api_with, tmp_path):
    api = api_with(decision_log=str(tmp_path / "log"))
    answered = outputs(api.post(INFER, {"id": "batch-7", "inputs": inputs_of(RECORDS)}))
    (file,) = (tmp_path / "log").iterdir()
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    assert [line["id"] for line in lines] == answered["decision_id"]
    assert [(line["caller_id"], line["record"]) for line in lines] == [("batch-7", one) for one in RECORDS]


def test_a_matrix_is_logged_with_the_columns_that_the_model_passes_over(api_with, sums, tmp_path):
    api_with(decision_log=str(tmp_path / "log")).post(
        sums, {"inputs": [tensor("x", [1, 9, 0], shape=[1, 3])]}
    )
    (file,) = (tmp_path / "log").iterdir()
    assert json.loads(file.read_text())["record"] == {"a": 1, "b": 9, "c": 0}


@pytest.mark.parametrize(
    ("inputs", "status", "words"),
    [
        ([], 422, "$.inputs"),
        ([tensor("a", [1], "FP128")], 422, "datatype"),
        ([tensor("a", [1], shape=[-1])], 422, "shape"),
        ([tensor("a", [1], shape=[10**18])], 413, "the limit is"),
        ([tensor("a", [1], shape=[2])], 422, "1 values for the shape [2]"),
        ([tensor("a", 1, shape=[1])], 422, "needs a list"),
        ([tensor("a", ["1"])], 422, "takes a number"),
        ([tensor("a", [1.5, True])], 422, "takes a number"),
        ([tensor("a", [1]), tensor("a", [1])], 422, "twice"),
        ([tensor("a", [1]), tensor("b", [1, 2])], 422, "'b' has 2 values"),
        ([tensor("a", [1]), tensor("b", [1, 2], shape=[1, 2])], 422, "[n] or [n, 1]"),
        ([tensor("a", [1]), tensor("bb", [1])], 422, "did you mean 'b'"),
        ([tensor("b", [1])], 422, "'a' is absent"),
        ([tensor("x", [1, 2], shape=[1, 2])], 422, "[n, 3]"),
        ([tensor("x", [], shape=[0, 10**18])], 422, "[n, 3]"),
        ([tensor("x", [[1, 2], [3, 4, 5, 6]], shape=[2, 3])], 422, "rows that do not fit"),
    ],
)
def test_bad_tensors_are_refused_with_their_cause(api, sums, inputs, status, words):
    reply = api.post(sums, {"inputs": inputs})
    assert reply.status == status
    assert words in reply.json["error"]


@pytest.mark.parametrize(
    ("datatype", "declared", "sent", "status", "words"),
    [
        ("FP64", bytes(8), bytes(7), 400, "the body ends"),
        ("FP64", bytes(8), bytes(9), 400, "belong to no input"),
        ("FP64", bytes(4), None, 422, "do not make FP64"),
        ("FP64", struct.pack("<d", math.inf), None, 422, "finite"),
        ("BOOL", b"\1", None, 422, "takes a number"),
        ("BYTES", framed(b"\xff"), None, 422, "UTF-8"),
        ("BYTES", framed(b"long")[:-1], None, 422, "do not make BYTES"),
        ("BYTES", framed(b"", b""), None, 422, "do not make BYTES"),
    ],
)
def test_bad_binary_data_is_refused_with_its_cause(api, sums, datatype, declared, sent, status, words):
    reply = post_binary(api, sums, {"inputs": [binary("a", datatype, [1], declared)]}, sent or declared)
    assert reply.status == status
    assert words in reply.json["error"]


def test_other_mistakes_are_named(api):
    request = {"inputs": inputs_of(RECORDS)}
    assert "'p_No', 'p_Yes'" in api.post(INFER, request | {"outputs": [{"name": "proba"}]}).json["error"]
    assert (
        "'refund' is nominal"
        in api.post(INFER, {"inputs": [tensor("x", [0] * 3, shape=[1, 3])]}).json["error"]
    )
    for length in ("-1", "many", "9" * 5000):
        assert JSON_LENGTH in api.post(INFER, request, headers={JSON_LENGTH: length}).json["error"]


@given(
    st.sampled_from(["BYTES", "BOOL", "FP16", "INT32"]), st.lists(st.integers(0, 3), max_size=3), st.binary()
)
def test_any_bytes_give_whole_columns_or_a_refusal(datatype, shape, content):
    head = json.dumps({"inputs": [binary("a", datatype, shape, content)]}).encode()
    try:
        request, rest = read_request(head + content, str(len(head)))
        columns = columns_of(request.inputs, rest, from_bytes(numeric_file())[0].schema)
    except WhysoError:
        return
    assert {len(column) for column in columns.values()} == {shape[0]}
