"""The fast path against the general one. A caller must not be able to tell them apart."""

import json
import re

import pytest

from tests.support.served import EVADER, rules_file
from whyso.api.v1 import fast_path
from whyso.inference import Decisions

USUAL = [EVADER | {"income": income, "refund": refund} for income in (60, 95.5) for refund in ("No", "Yes")]
VALUES = [None, 3, 5000, 2**70, 1e308, True, "95", " no", "Widowed", "\ud800", [], {}]
ODD_RECORDS = [
    *(EVADER | {name: value} for name in (*EVADER, "cheat") for value in VALUES),
    EVADER | {"refnud": "No"},
    dict(reversed(EVADER.items())),
    {},
    [],
]
TOO_DEEP = json.loads("[" * 300 + "]" * 300)
OPTIONS = [{}, {"unseen": "missing"}, {"unseen": "skip"}, {"ids": list(range(401))}, {"ids": None}, {"id": 1}]


@pytest.mark.parametrize("model", ["tax", "listed"])
@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: str(options)[:20])
def test_the_short_cuts_change_no_reply(api, monkeypatch, model, options):
    api.admin("POST", "/v1/models/listed/versions", rules_file())

    def replies():
        bodies = ({"records": [*USUAL * 50, odd, *USUAL * 50], **options} for odd in ODD_RECORDS)
        return [api.raw_post(f"/v1/models/{model}/predict", json.dumps(body)) for body in bodies]

    quick = replies()
    for short_cut in ("holds_only_records", "read_columns", "shared_results"):
        monkeypatch.setattr(fast_path, short_cut, lambda *_, **__: None)
    assert quick == replies()


@pytest.mark.parametrize("note", ["plain", 'a, {"b"}', ["x", "y"], TOO_DEEP], ids=len)
@pytest.mark.parametrize("ids", [None, range(2000), [f'"{row},' for row in range(2000)]], ids=type)
@pytest.mark.parametrize("form", ["records", "columns"])
def test_the_short_cuts_change_no_line_of_the_log(api_with, tmp_path, monkeypatch, form, ids, note):
    monkeypatch.setattr("whyso.serving.admission._SLICE_SECONDS", 0.003)
    records = [record | {"cheat": "No"} for record in USUAL * 500]
    records[1500] |= {"income": None, "cheat": note}
    columns = {name: [record[name] for record in records] for name in records[0]}
    asked = {form: records if form == "records" else columns} | ({"ids": list(ids)} if ids else {})

    def reply_and_lines(log):
        body = json.dumps(asked, separators=(",", ":"))
        _, reply = api_with(decision_log=str(log)).raw_post("/v1/models/tax/predict", body)
        lines = b"".join(file.read_bytes() for file in log.iterdir())
        return re.sub(rb'"[0-9a-f]{24}-|"time":"[^"]*"', b"", reply + lines).splitlines()

    quick = reply_and_lines(tmp_path / "quick")
    monkeypatch.setattr(fast_path, "read_columns", lambda *_, **__: None)
    monkeypatch.setattr(Decisions, "shared_results", lambda _: None)
    assert quick == reply_and_lines(tmp_path / "general")
    assert len(quick) == 2000 or b"Record 1500 cannot be kept" in quick[0]


def test_a_plain_batch_is_never_parsed_into_dicts(api, monkeypatch):
    monkeypatch.delattr("whyso.api.v1.predictions.parse_json")
    assert len(api.post("/v1/models/tax/explain", {"records": USUAL * 100}).json["results"]) == 400


def test_the_log_keeps_whole_records_on_one_line_each(api_with, tmp_path):
    records = [record | {"cheat": "a\nb"} for record in USUAL * 100]
    body = json.dumps({"records": records}, indent=1).replace("\n", "\r\n")
    assert api_with(decision_log=str(tmp_path / "log")).post("/v1/models/tax/predict", body).status == 200
    [file] = (tmp_path / "log").iterdir()
    assert [json.loads(line)["record"] for line in file.read_text().splitlines()] == records
