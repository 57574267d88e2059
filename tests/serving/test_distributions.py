"""The histograms of inputs and probabilities, against `Drift` and against the results themselves."""

import errno
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from prometheus_client import generate_latest

from tests.support.served import samples, total
from tests.support.tables import fit_model, loans, records_of
from whyso.inference import DecisionOptions, DecisionRequest, Pipeline
from whyso.monitoring import bins
from whyso.monitoring.drift import Drift, stability_index
from whyso.serving import distributions
from whyso.serving.distributions import Distributions
from whyso.store.repository.stored_model import StoredModel

VALUES, SHARES = "whyso_feature_values_total", "whyso_feature_training_share"


def version(model, number=1, checksum="0"):
    return StoredModel("loans", number, checksum, model, None)


def answer(worker, stored, records, unseen="missing"):
    request = DecisionRequest(stored, records, DecisionOptions(unseen))
    return Pipeline(stored.model, request.options, None, [worker.observer(request)]).run(records).results()


def scraped(folder):
    return generate_latest(Distributions(folder))


@pytest.fixture(scope="module")
def model():
    return fit_model("naive-bayes", loans().replace({"review": "accept"}))


@pytest.mark.parametrize("unseen", ["missing", "other"])
@pytest.mark.parametrize("batch", [1, 7, 200])
def test_the_counts_and_shares_give_the_index_that_drift_gives(model, tmp_path, batch, unseen):
    records = records_of(loans(200, seed=1).replace({"rent": "boat"}))
    worker, stored, drift = Distributions(tmp_path), version(model), Drift(model.schema)
    for start in range(0, len(records), batch):
        answer(worker, stored, records[start : start + batch], unseen)
    drift.add(lambda feature: [record[feature.name] for record in records])
    text = scraped(tmp_path)
    assert len(drift.indexes()) == 5
    for feature, index in drift.indexes().items():
        pair = ([own.value for own in samples(text, name, feature=feature)] for name in (SHARES, VALUES))
        assert stability_index(*map(np.array, pair)) == pytest.approx(index)
    assert total(text, VALUES, bin="(unseen)") == sum(record["home"] == "boat" for record in records)
    assert total(text, VALUES, feature="age", bin="(missing)") == sum(own["age"] is None for own in records)


@pytest.mark.parametrize("batch", [1, 50])
def test_the_probabilities_are_those_of_the_rarer_class(model, tmp_path, batch):
    worker, stored, records = Distributions(tmp_path), version(model), records_of(loans(50))
    batches = (answer(worker, stored, records[start : start + batch]) for start in range(0, 50, batch))
    risks = np.array([result["probabilities"]["refuse"] for results in batches for result in results])
    text = scraped(tmp_path)
    buckets = samples(text, "whyso_positive_probability_bucket", **{"class": "refuse"})
    assert len(buckets) == 20
    assert all(bucket.value == (risks <= float(bucket.labels["le"])).sum() for bucket in buckets)
    assert total(text, "whyso_positive_probability_sum") == pytest.approx(risks.sum())


def test_three_classes_without_a_positive_one_have_only_their_inputs_counted(tmp_path):
    answer(Distributions(tmp_path), version(fit_model("naive-bayes", loans())), records_of(loans(9)))
    assert total(scraped(tmp_path), VALUES, feature="age") == 9
    assert b"whyso_positive_probability" not in scraped(tmp_path)


def test_workers_and_reloads_add_up(model, tmp_path, monkeypatch):
    for process in (1, 2, 1):
        monkeypatch.setattr(os, "getpid", lambda process=process: process)
        answer(Distributions(tmp_path), version(model), records_of(loans(3)))
    assert (len(list(tmp_path.iterdir())), total(scraped(tmp_path), VALUES, feature="age")) == (2, 9)


def test_a_wide_model_stays_within_the_limits(tmp_path):
    numbers = np.random.default_rng(0).normal(size=(600, 250))
    table = pd.DataFrame(numbers).add_prefix("x").assign(label=numbers[:, 0] > 0)
    table.insert(0, "shop", [f"{'long' * 30 * (row % 60 < 2)}{row % 60}" for row in range(600)])
    answer(Distributions(tmp_path), version(fit_model("knn", table)), records_of(table))
    text = scraped(tmp_path)
    counted = [(own.labels["feature"], own.labels["bin"]) for own in samples(text, VALUES)]
    assert len(set(counted)) == len(counted) <= bins.MAX_BINS
    assert len(dict(counted)) == 200
    assert total(text, VALUES, feature="shop", bin="(other)") == 100
    assert total(text, SHARES, feature="shop") == pytest.approx(1)


def test_the_versions_that_answered_last_are_exposed(model, tmp_path, monkeypatch):
    monkeypatch.setattr(distributions, "MAX_EXPOSED_BINS", 150)
    worker = Distributions(tmp_path)
    for number in (1, 2, 3, 4, 2):
        answer(worker, version(model, number), records_of(loans(1)))
    assert {own.labels["version"] for own in samples(scraped(tmp_path), VALUES)} == {"2", "4"}


def test_a_replaced_file_and_a_half_written_one_give_no_second_series(model, tmp_path):
    worker, other = Distributions(tmp_path), fit_model("naive-bayes", loans(seed=5))
    answer(worker, version(other, checksum="1"), records_of(loans(5)))
    answer(worker, version(model), records_of(loans(2)))
    content = next(tmp_path.iterdir()).read_bytes()
    for size in (0, 12, len(content) - 5):
        (tmp_path / f"{size}.bins").write_bytes(content[:size])
    assert total(scraped(tmp_path), VALUES, feature="age") == 2


def test_a_full_disk_costs_no_answer(model, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", full)
        assert len(answer(Distributions(tmp_path), version(model), records_of(loans(2)))) == 2
    assert scraped(tmp_path) == b""
