import os
import re
from pathlib import Path

import pytest

from tests.support.served import EVADER, ONE, samples, total
from whyso.api.settings import Settings
from whyso.monitoring.counts import MAX_LABEL_VALUES, OTHER
from whyso.serving.host import usable_cpus
from whyso.serving.metrics import Metrics

PREDICT = "/v1/models/tax/predict"


@pytest.mark.parametrize("copies", [1, 2000])
def test_metrics_count_what_was_answered(api, copies):
    records = [EVADER, EVADER | {"refund": "Yes", "income": None}, EVADER | {"refund": "maybe"}]
    results = api.post(PREDICT, {"records": records * copies, "unseen": "missing"}).json["results"]
    api.post(PREDICT, {"records": [EVADER, {}]})
    text = api.get("/metrics").body
    assert total(text, "whyso_requests_total", route="predict", status="200") == 1
    assert total(text, "whyso_requests_total", route="predict", status="422") == 1
    assert total(text, "whyso_request_duration_seconds_count", route="predict") == 2
    assert total(text, "whyso_predictions_total", model="tax", version="1", **{"class": "Yes"}) == 2 * copies
    assert total(text, "whyso_rule_hits_total", rule=results[1]["reason"].partition(":")[0]) == copies
    assert total(text, "whyso_missing_values_total") == copies
    assert total(text, "whyso_unseen_values_total", feature="refund") == copies


def test_strange_addresses_make_no_new_series(api):
    for number in range(5):
        api.get(f"/nothing/{number}")
        api.post(f"/v1/models/absent{number}/predict", ONE)
    assert len(samples(api.get("/metrics").body, "whyso_requests_total")) == 2


def test_series_are_bounded_and_lose_no_count():
    metrics, rules = Metrics(), {("rule", f"R{number}"): 1 for number in range(300)}
    for version in range(1, 60):
        metrics.count_answers("wide", version, rules)
    hits = samples(metrics.counters.exposition(), "whyso_rule_hits_total")
    assert sum(hit.labels["version"] == "1" for hit in hits) == MAX_LABEL_VALUES + 1
    assert hits[-1].labels["model"] == OTHER
    assert sum(hit.value for hit in hits) == 300 * 59


def test_a_server_is_ready_only_while_its_decision_log_can_be_written(api_with, tmp_path, logged):
    log = tmp_path / "log"
    api = api_with(decision_log=str(log))
    log.rmdir()
    assert (api.get("/readyz").status, list(log.iterdir())) == (200, [])
    api.post(PREDICT, ONE)
    (file,) = log.iterdir()
    file.unlink()
    file.mkdir()
    refusals = [api.get("/readyz"), api.get("/v2/health/ready"), api.post(PREDICT, ONE)]
    assert [reply.status for reply in refusals] == [503] * 3
    assert str(log) not in refusals[0].json["error"]
    assert str(log) in logged()[1]["problems"][0]
    file.rmdir()
    assert api.get("/readyz").status == 200


def test_a_server_whose_log_is_on_a_full_disk_is_not_ready(api_with, tmp_path, monkeypatch):
    api = api_with(decision_log=str(tmp_path / "log"))
    monkeypatch.setattr(
        "tempfile.TemporaryFile", lambda **_: os.fdopen(os.open("/dev/full", os.O_WRONLY), "wb")
    )
    assert api.get("/readyz").status == 503


def test_the_log_has_the_request_id_and_no_value(api, logged):
    body = {"records": [EVADER | {"refund": "private-value"}]}
    given = api.post(PREDICT, body, headers={"X-Request-Id": "trace-7"})
    made = api.post(PREDICT, body | {"unseen": "missing"}, headers={"X-Request-Id": "not an id"})
    lines = logged()
    assert given.headers["X-Request-Id"] == "trace-7"
    assert re.fullmatch("[0-9a-f]+", made.headers["X-Request-Id"])
    assert [line["request_id"] for line in lines] == ["trace-7", made.headers["X-Request-Id"]]
    assert [line["status"] for line in lines] == [422, 200]
    assert "private-value" not in str(lines)


def test_a_crash_is_json_and_quotes_no_value(api, logged, monkeypatch):
    def crash(_, batch):
        raise ValueError(EVADER["marital_status"])

    api.post(PREDICT, ONE)
    monkeypatch.setattr("whyso.models.tree.model.Tree.evaluate", crash)
    reply = api.post(PREDICT, ONE)
    lines = logged()
    assert (reply.status, reply.json["code"]) == (500, "internal_error")
    assert (lines[1]["exception"], lines[1]["request_id"]) == ("ValueError", reply.headers["X-Request-Id"])
    assert "Single" not in f"{lines} {reply.body}"


@pytest.mark.parametrize(
    ("entry", "files", "cpus"),
    [
        ("0::/pod/app", {"pod/cpu.max": "250000 100000", "pod/app/cpu.max": "max 100000"}, 3),
        ("4:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_workers_follow_the_cpu_quota(tmp_path, monkeypatch, entry, files, cpus):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
    written = {"proc/self/cgroup": entry} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in written.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cpus(tmp_path) == cpus


def test_every_setting_is_documented():
    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    assert [name for name in Settings.__struct_fields__ if f"`WHYSO_{name.upper()}`" not in manual] == []
