import subprocess
from unittest.mock import Mock

import pytest

from tests.support.served import EVADER

REPORT = "/v1/models/tax/monitoring"


@pytest.fixture
def api(api_with, tmp_path):
    return api_with(decision_log=str(tmp_path / "log"))


def decide(api):
    api.post("/v1/models/tax/predict", {"records": [EVADER] * 2, "ids": ["a", "b"]})


def test_the_report_joins_both_protocols_decisions_to_posted_outcomes(api):
    assert [own["code"] for own in api.get(REPORT).json["warnings"]] == ["no_decisions"]
    decide(api)
    tensors = [
        {"name": name, "shape": [1], "datatype": "FP32" if name == "income" else "BYTES", "data": [value]}
        for name, value in EVADER.items()
    ]
    api.post("/v2/models/tax/infer", {"inputs": tensors})
    outcomes = [{"id": "a", "label": "Yes"}, {"id": "b", "label": "No"}, {"id": "private", "label": "No"}]
    api.admin("POST", "/v1/models/tax/outcomes", {"outcomes": outcomes})
    report = api.get(f"{REPORT}?since=2020-01-01").json
    (entry,) = report["versions"]
    assert (entry["decisions"], entry["outcomes"], entry["scores"]["accuracy"]) == (3, 2, 0.5)
    assert (entry["drift"].keys(), report["since"]) == (EVADER.keys(), "2020-01-01T00:00:00Z")
    assert [own["code"] for own in report["warnings"]] == ["unknown_ids"]
    assert "private" not in str(report)


def test_a_report_is_kept_until_it_is_old_or_outcomes_come(api, monkeypatch):
    run = Mock(return_value=subprocess.CompletedProcess([], 0, api.get(REPORT).body))
    monkeypatch.setattr("whyso.serving.reports.subprocess.run", run)

    def runs_after(*changes):
        for change in changes:
            change(api)
        api.get(REPORT)
        return run.call_count

    def post(api):
        api.admin("POST", "/v1/models/tax/outcomes", {"outcomes": [{"id": "a", "label": "No"}]})

    monkeypatch.setattr("whyso.serving.reports._FRESH_SECONDS", 3600)
    assert [runs_after(decide), runs_after(decide), runs_after(post)] == [1, 1, 2]
    for name in "_FRESH_SECONDS", "_FRESH_RUNS":
        monkeypatch.setattr(f"whyso.serving.reports.{name}", 0)
    assert [runs_after(post), runs_after(), runs_after(decide)] == [3, 3, 4]


def test_without_its_libraries_the_report_names_the_extra(api, tmp_path, monkeypatch):
    (tmp_path / "absent").mkdir()
    (tmp_path / "absent/duckdb.py").write_text("raise ModuleNotFoundError(name='duckdb')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "absent"), prepend=":")
    decide(api)
    reply = api.get(REPORT)
    assert (reply.status, "the extra 'train'" in reply.json["error"]) == (503, True)
