"""The example rules, run by Prometheus's `promtool` on the metrics of a real server."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.served import samples
from tests.support.server import serving
from tests.support.tables import fit_model, loans, records_of
from whyso.monitoring.drift import Drift
from whyso.store.card import Card
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.location import open_directory

RULES = Path(__file__).parents[2] / "deploy" / "alerts.yaml"
MODEL = {"model": "loans", "version": "1"}


def promtool(*arguments, given=b""):
    done = subprocess.run(["promtool", *arguments], input=given, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def selector(name, labels):
    return name + "{" + ",".join(f"{key}={json.dumps(value)}" for key, value in labels.items()) + "}"


def firing(time, alert, *label_sets):
    """promtool's check that exactly these alerts of that name fire."""
    query = f'count by (model, version, feature) (ALERTS{{alertname="{alert}", alertstate="firing"}})'
    expected = [{"labels": selector("", labels), "value": 1} for labels in label_sets]
    return {"expr": query, "eval_time": time, "exp_samples": expected}


def run_rules(folder, step, series, checks):
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    test = {"interval": step, "input_series": inputs, "promql_expr_test": checks}
    plan = {"rule_files": [str(RULES)], "evaluation_interval": step, "tests": [test]}
    (folder / "test.yaml").write_text(json.dumps(plan))
    promtool("test", "rules", folder / "test.yaml")


@pytest.fixture(scope="module")
def scrape(tmp_path_factory):
    """The metrics and the true indexes, after records with far higher incomes and somewhat higher ages."""
    models = tmp_path_factory.mktemp("models")
    model = fit_model("naive-bayes", loans(3000).replace({"review": "accept"}))
    open_directory(models).add("loans", to_bytes(model, Card("naive-bayes")))
    records = records_of(loans(2000, seed=1).eval("income = income * 2\nage = age + 4"))
    with serving(models, workers=2) as server:
        for batch in [*([record] for record in records[:50]), records[50:]]:
            assert server.post("/v1/models/loans/predict", {"records": batch}).status == 200
        text = server.get("/metrics").body
    drift = Drift(model.schema)
    drift.add(lambda feature: [record[feature.name] for record in records])
    return text, drift.indexes()


def replayed(text, times_per_step):
    """Two replicas, each of which gets those records so many times in every step."""
    series = {}
    for instance in "ab":
        for name, labels, value, *_ in samples(text, "whyso_feature_values_total"):
            series[selector(name, labels | {"instance": instance})] = f"0+{value * times_per_step:f}x60"
        for name, labels, value, *_ in samples(text, "whyso_feature_training_share"):
            series[selector(name, labels | {"instance": instance})] = f"{value:.12f}+0x60"
    return series


def test_the_rules_and_the_metrics_are_well_formed(scrape):
    promtool("check", "rules", RULES)
    promtool("check", "metrics", given=scrape[0])


def test_the_rules_compute_each_index_and_alert_on_those_that_moved(scrape, tmp_path):
    text, indexes = scrape
    expected = [
        {"labels": selector("", MODEL | {"feature": feature}), "value": round(index * 1e5)}
        for feature, index in indexes.items()
    ]
    income, age = MODEL | {"feature": "income"}, MODEL | {"feature": "age"}
    checks = [
        {"expr": "round(whyso:feature_psi:1h * 1e5)", "eval_time": "2h", "exp_samples": expected},
        firing("2h", "WhysoFeatureDriftLarge", income),
        firing("2h", "WhysoFeatureDrift"),
        firing("8h", "WhysoFeatureDrift", income, age),
    ]
    run_rules(tmp_path, "10m", replayed(text, 1), checks)


def test_a_few_records_raise_no_alert(scrape, tmp_path):
    run_rules(tmp_path, "10m", replayed(scrape[0], 0.01), [firing("8h", "WhysoFeatureDriftLarge")])


def test_a_risk_that_doubles_and_a_failing_shadow_raise_alerts(tmp_path):
    week = 7 * 24 * 12
    series = {
        selector("whyso_positive_probability_count", MODEL): f"0+1000x{week + 96}",
        selector("whyso_positive_probability_sum", MODEL): f"0+100x{week + 47} {100 * (week + 48)}+200x48",
        selector("whyso_shadow_dropped_total", MODEL | {"cause": "failed"}): "0+0x20 0+5x20",
    }
    checks = [firing("7d3h", "WhysoRiskMoved"), firing("7d7h", "WhysoRiskMoved", MODEL)]
    checks += [firing("1h", "WhysoShadowFails"), firing("3h", "WhysoShadowFails", MODEL)]
    run_rules(tmp_path, "5m", series, checks)
