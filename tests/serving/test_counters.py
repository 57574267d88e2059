import errno
import os
import tempfile

import pytest
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest

from tests.support.served import total
from whyso.serving.counters import Counters, Metric
from whyso.serving.host import shared_folder

HITS = Metric("hits", "Hits.", ("rule",))
SECONDS = Metric("seconds", "Seconds.", ("route",), (0.0005, 1, float("inf")))


def counters():
    return Counters([HITS, SECONDS])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Makes every `Counters` a worker of the same server."""
    monkeypatch.setenv("SERVER_SOFTWARE", "gunicorn")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return shared_folder(os.getppid())


def test_workers_add_up_to_what_the_library_would_expose(folder):
    registry, odd = CollectorRegistry(), 'a "b"\n\0é\\'
    hits = Counter(*HITS[:3], registry=registry)
    seconds = Histogram(*SECONDS[:3], buckets=SECONDS.buckets, registry=registry)
    for rules, bucket, duration in [(["R1", odd], 1, 0.5), ([odd, "R2"], 2, 3)]:
        worker = counters()
        for rule in rules:
            worker.series(HITS, rule)[0] += 2
            hits.labels(rule).inc(2)
        worker.series(SECONDS, "predict")[bucket] += 1
        worker.series(SECONDS, "predict")[-1] += duration
        seconds.labels("predict").observe(duration)
    expected = [line for line in generate_latest(registry).splitlines() if b"_created" not in line]
    assert sorted(counters().exposition().splitlines()) == sorted(expected)


def test_apps_outside_gunicorn_count_separately():
    first, second = counters(), counters()
    first.series(HITS, "R1")[0] += 1
    assert (total(first.exposition(), "hits_total"), second.exposition()) == (1, b"")


def test_a_scrape_skips_what_is_half_written(folder):
    worker = counters()
    worker.series(HITS, "R1")[0] += 1
    (file,) = folder.iterdir()
    (folder / "empty.counters").touch()
    (folder / "torn.counters").write_bytes(file.read_bytes().replace(b'"R1"', bytes(4)))
    assert total(worker.exposition(), "hits_total") == 1


def test_a_worker_without_disk_space_keeps_working(folder, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    counters().series(HITS, "R1")[0] += 1
    monkeypatch.setattr(tempfile, "NamedTemporaryFile", full)
    late = counters()
    late.series(HITS, "R1")[0] += 5
    assert total(late.exposition(), "hits_total") == 1


def test_a_worker_without_a_temporary_folder_keeps_working(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    worker = counters()
    worker.series(HITS, "R1")[0] += 1
    assert worker.exposition() == b""


@pytest.mark.parametrize("label", ["", "\U0001f600" * 100], ids=["short", "long"])
def test_a_nearly_full_file_has_room_for_every_route(label):
    worker, count = counters(), 0
    while not worker.nearly_full:
        worker.series(HITS, f"{count}{label}")[0] += 1
        count += 1
    for route in range(1000):
        worker.series(SECONDS, f"route{route}")[0] += 1
    text = worker.exposition()
    assert (total(text, "hits_total"), total(text, "seconds_count")) == (count, 1000)
