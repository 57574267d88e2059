"""Every route gives the score and the reason codes that Python gives."""

import json
import struct

import pandas as pd
import pytest

from tests.support.cards import COLUMNS, RISKY, SAFE, loan_card, two_class_loans
from tests.support.tables import records_of
from whyso import load
from whyso.rulelang.compiler import compile_rules
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes

RECORDS = [
    RISKY,
    SAFE,
    RISKY | {"income": -1},
    RISKY | {"home": "boat"},
    *records_of(two_class_loans(250, 1)),
]
# The default rule's codes depend on which of the first rule's conditions failed.
RULES = "IF income > 30 AND home = own THEN accept ELSE refuse"
RANKS = [f"reason_code_{rank}" for rank in (1, 2, 3, 4)]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


@pytest.fixture(params=["card", "rules"])
def expected(request, api, models):
    model = loan_card() if request.param == "card" else compile_rules(RULES, loan_card().schema)
    api.admin("POST", "/v1/models/loans/versions", to_bytes(model, Card("test")))
    results = load(models / "loans" / "1.whyso").predict(RECORDS, unseen="missing")
    assert {"code": "R07", "feature": "income", "text": COLUMNS["income"]["reason"]} in (
        own for result in results for own in result["reason_codes"]
    )
    return results


def ranked(results, padding):
    return [[*(own["code"] for own in result["reason_codes"]), *[padding] * 4][:4] for result in results]


@pytest.mark.parametrize("count", [1, len(RECORDS)])
def test_v1(api, expected, count):
    body = {"records": RECORDS[:count], "unseen": "missing"}
    assert api.post("/v1/models/loans/predict", body).json["results"] == expected[:count]
    explained = api.post("/v1/models/loans/explain", body).json["results"]
    assert [own["reason_codes"] for own in explained] == [own["reason_codes"] for own in expected[:count]]


def tensors(records):
    kinds = {name: "BYTES" if isinstance(value, str) else "FP64" for name, value in SAFE.items()}
    return [
        {"name": name, "datatype": kind, "shape": [len(records)], "data": [own[name] for own in records]}
        for name, kind in kinds.items()
    ]


def test_v2(api, expected):
    reply = api.post(
        "/v2/models/loans/infer", {"inputs": tensors(RECORDS), "parameters": {"unseen": "missing"}}
    )
    outputs = {own["name"]: own["data"] for own in reply.json["outputs"]}
    assert list(outputs) == [own["name"] for own in api.get("/v2/models/loans").json["outputs"]]
    assert outputs.get("score", [None] * len(RECORDS)) == [own.get("score") for own in expected]
    assert list(map(list, zip(*map(outputs.get, RANKS), strict=True))) == ranked(expected, "")
    assert list(map(json.loads, outputs["reason_codes"])) == [own["reason_codes"] for own in expected]


def test_a_binary_score_is_a_whole_number(api):
    api.admin("POST", "/v1/models/card/versions", to_bytes(loan_card(), Card("test")))
    outputs = [{"name": "score", "parameters": {"binary_data": True}}]
    reply = api.post("/v2/models/card/infer", {"inputs": tensors([RISKY, SAFE]), "outputs": outputs})
    assert struct.unpack("<2q", reply.body[-16:]) == (430, 565)


@pytest.mark.parametrize("output", ["answers.csv", "answers.parquet"])
def test_tables(whyso, expected, output):
    pd.DataFrame(RECORDS).to_csv("records.csv", index=False)
    whyso("predict", "loans", "records.csv", "--output", output)
    table = pd.read_csv(output) if output.endswith("csv") else pd.read_parquet(output)
    assert table[RANKS].astype(object).fillna("-").to_numpy().tolist() == ranked(expected, "-")
    assert list(table.get("score", [None] * len(table))) == [own.get("score") for own in expected]


def test_the_log_keeps_them_and_replay_checks_them(api_with, whyso, expected, log):
    api_with(decision_log=str(log)).post(
        "/v1/models/loans/predict", {"records": RECORDS, "unseen": "missing"}
    )
    [file] = log.iterdir()
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    for key in "score", "reason_codes":
        assert [line.get(key) for line in lines] == [own.get(key) for own in expected]
    whyso("replay", log)

    def differences(**changes):
        file.write_text(json.dumps(lines[0] | changes) + "\n")
        report = json.loads(whyso("replay", log, "--json", fails=True).stdout)
        return report["decisions"][0]["differs_in"]

    reworded = [own | {"text": "other words"} for own in lines[0]["reason_codes"]]
    assert differences(reason_codes=reworded) == ["reason_codes"]
    assert differences(reason_codes=reworded, release="0.0", score=1) == ["score"]
    assert differences(reason_codes=[], release="0.0") == ["reason_codes"]
