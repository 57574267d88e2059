"""The Open Inference Protocol's own clients, in their default modes, against a real server.

KServe's client runs from an environment of its own, which `make test-system` makes.
"""

import json
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.support.served import EVADER, numeric_file, stocked
from tests.support.server import HOST, serving

RECORDS = [EVADER, EVADER | {"refund": "Yes"}, EVADER | {"income": None}]
COLUMNS = {name: [record[name] for record in RECORDS] for name in EVADER}

KSERVE_CALLER = """
import asyncio, json, sys
import httpx, numpy as np
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig

url, columns = sys.argv[1], json.loads(sys.argv[2])

def request(names):
    inputs = []
    for name in names:
        datatype, dtype = ("FP64", float) if name == "income" else ("BYTES", object)
        inputs.append(InferInput(name, [len(columns[name])], datatype))
        inputs[-1].set_data_from_numpy(np.array(columns[name], dtype=dtype))
    return InferRequest("tax", inputs)

async def main():
    async with InferenceRESTClient(RESTConfig(protocol="v2")) as client:
        ready = [await client.is_server_live(url), await client.is_server_ready(url)]
        ready += [await client.is_model_ready(url, name) for name in ("tax", "absent")]
        reply = await client.infer(url, request(columns), "tax")
        try:
            await client.infer(url, request(["income"]), "tax")
        except httpx.HTTPStatusError as error:
            refusal = str(error)
    outputs = {output.name: output.as_numpy().tolist() for output in reply.outputs}
    print(json.dumps({"ready": ready, "outputs": outputs, "refusal": refusal}))

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(stocked(tmp_path_factory.mktemp("models"))) as server:
        server.admin("POST", "/v1/models/sums/versions", numeric_file())
        yield server


@pytest.fixture
def expected(server):
    results = server.post("/v1/models/tax/predict", {"records": RECORDS}).json["results"]
    return {key: [result[key] for result in results] for key in ("prediction", "reason")} | {
        f"p_{label}": [result["probabilities"][label] for result in results] for label in ("No", "Yes")
    }


@pytest.fixture
def triton(server):
    with closing(InferenceServerClient(f"{HOST}:{server.port}")) as client:
        yield client


def triton_input(name, values, **mode):
    return InferInput(name, list(values.shape), np_to_triton_dtype(values.dtype)).set_data_from_numpy(
        values, **mode
    )


def test_triton_finds_the_server_and_its_models(triton):
    assert [triton.is_server_live(), triton.is_server_ready(), triton.is_model_ready("tax", "1")] == [
        True
    ] * 3
    assert not triton.is_model_ready("absent")
    assert triton.get_server_metadata()["name"] == "whyso"
    assert [tensor["name"] for tensor in triton.get_model_metadata("sums")["inputs"]] == ["a", "b", "c"]


def test_triton_sends_a_tensor_per_feature(triton, expected):
    inputs = [
        triton_input(name, np.array(values, float if name == "income" else object))
        for name, values in COLUMNS.items()
    ]
    reply = triton.infer("tax", inputs, request_id="r-1")
    assert reply.get_response()["id"] == "r-1"
    for name, values in expected.items():
        assert reply.as_numpy(name).tolist() == [v.encode() if isinstance(v, str) else v for v in values]


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.int64, np.uint8])
@pytest.mark.parametrize("binary", [True, False])
def test_triton_sends_a_matrix_and_asks_for_one_output(triton, dtype, binary):
    matrix = triton_input("input-0", np.array([[1, 9, 0], [8, 2, 0]], dtype), binary_data=binary)
    reply = triton.infer("sums", [matrix], "1", [InferRequestedOutput("prediction", binary_data=binary)])
    assert reply.as_numpy("prediction").astype(str).tolist() == ["low", "high"]
    assert reply.as_numpy("reason") is None


def test_triton_shows_a_refusal(triton):
    with pytest.raises(InferenceServerException, match="'refund' is absent"):
        triton.infer("tax", [triton_input("income", np.array([1.0]))])


def test_kserve(server, expected):
    python = f"{sys.prefix}/kserve/bin/python"
    seen = json.loads(subprocess.check_output([python, "-c", KSERVE_CALLER, server.url, json.dumps(COLUMNS)]))
    assert seen["ready"] == [True, True, True, False]
    assert seen["outputs"] == expected
    assert "'refund' is absent" in seen["refusal"]
