"""What must hold of a real server with two workers, under load and when things go wrong."""

import itertools
import json
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPException
from pathlib import Path

import pytest

from tests.support.served import EVADER, ONE, stocked, total, tree_file
from tests.support.server import WHYSO_SERVE, eventually, serving
from tests.support.tables import fit_predictor, loans, records_of
from whyso.store.repository.location import open_directory

PREDICT, VERSIONS, LIVE = "/v1/models/tax/predict", "/v1/models/tax/versions", "/v1/models/tax/aliases/live"


@pytest.fixture
def models(tmp_path):
    return stocked(tmp_path / "models")


@pytest.fixture
def server(models):
    with serving(models, workers=2) as server:
        yield server


@contextmanager
def callers(server, count=4):
    """Gives a growing list of (when asked, when answered, reply). Every other caller reconnects."""
    answers, stop = [], threading.Event()

    def keep_asking(kept):
        with closing(server.connect()) as connection:
            while not stop.is_set():
                asked = time.monotonic()
                reply = server.post(PREDICT, ONE, connection=connection if kept else None)
                answers.append((asked, time.monotonic(), reply))

    with ThreadPoolExecutor(count) as pool:
        running = [pool.submit(keep_asking, number % 2) for number in range(count)]
        try:
            yield answers
        finally:
            stop.set()
    for caller in running:
        caller.result()


def listed_versions(server):
    (model,) = server.get("/v1/models").json["models"]
    assert [version for version in model["versions"] if "error" in version] == []
    return [version["version"] for version in model["versions"]]


def test_100_uploads_and_rollbacks_under_load_fail_nobody_and_are_never_stale(server):
    moves = [(0.0, 0.0, 1)]  # when asked, when acknowledged, the version
    with callers(server) as answers:
        for mark in range(1, 101):
            new = server.admin("POST", VERSIONS, tree_file(mark)).json["version"]
            for version in (new, new - 1):
                asked = time.monotonic()
                assert server.admin("PUT", LIVE, {"version": version}).status == 200
                moves.append((asked, time.monotonic(), version))
                assert server.post(PREDICT, ONE).json["version"] == version
    assert {reply.status for _, _, reply in answers} == {200}
    assert len({reply.json["version"] for _, _, reply in answers}) > 20
    replaced = [acknowledged for _, acknowledged, _ in moves[1:]] + [float("inf")]
    spans = [(move[0], end, move[2]) for move, end in zip(moves, replaced, strict=True)]
    for asked, answered, reply in answers:
        assert reply.json["version"] in {
            version for start, end, version in spans if start <= answered and asked <= end
        }


def test_20_simultaneous_uploads_get_20_numbers(server):
    files, together = [tree_file(mark) for mark in range(1, 21)], threading.Barrier(20)

    def upload(content):
        together.wait()
        return server.admin("POST", VERSIONS, content).json["version"]

    with ThreadPoolExecutor(20) as pool:
        versions = list(pool.map(upload, files))
    assert sorted(versions) == list(range(2, 22))
    assert [server.admin("GET", f"/v1/models/tax@{version}/file").body for version in versions] == files


def test_kill_9_during_uploads_loses_no_acknowledged_version_and_shows_no_partial_one(models):
    acknowledged, marks = {1: tree_file()}, itertools.count(1)

    def upload_until_killed(server):
        with suppress(OSError, HTTPException):
            while True:
                content = tree_file(next(marks), padding=500_000)
                acknowledged[server.admin("POST", VERSIONS, content).json["version"]] = content

    def new_file(pattern):
        before = set((models / "tax").glob(pattern))
        return lambda: set((models / "tax").glob(pattern)) - before

    # While a file is being written, just as it gets its name, and at moments spread over an upload.
    for pattern, delay in [(".*", 0)] * 3 + [("*.whyso", step * 0.003) for step in range(9)]:
        with serving(models, workers=2) as server, ThreadPoolExecutor(2) as pool:
            assert acknowledged.keys() <= set(listed_versions(server))
            appeared, deadline = new_file(pattern), time.monotonic() + 30
            uploads = [pool.submit(upload_until_killed, server) for _ in range(2)]
            while not appeared() and time.monotonic() < deadline:
                time.sleep(0)
            time.sleep(delay)
            server.kill()
        for upload in uploads:
            upload.result()
    with serving(models, workers=2) as server:
        assert len(acknowledged) > 1
        assert acknowledged.keys() <= set(listed_versions(server))
        for version, content in acknowledged.items():
            assert server.admin("GET", f"/v1/models/tax@{version}/file").body == content
        assert server.admin("POST", VERSIONS, tree_file(next(marks))).status == 201
    assert list((models / "tax").glob(".*")) == []


def on_small_disk(folder, size):
    """A command prefix under which `folder` is an empty file system that only that command sees."""
    script = f'mount -t tmpfs -o size={size} none "$0" && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(folder)]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("This machine allows no private mounts.")
    return prefix


def test_a_full_disk_loses_no_acknowledged_version_and_shows_no_partial_one(tmp_path):
    with serving(tmp_path, workers=2, command=[*on_small_disk(tmp_path, "1m"), *WHYSO_SERVE]) as server:
        # Large files until they no longer fit, then small ones until not a block is left.
        files = [tree_file(mark, 300_000 if mark < 5 else 0) for mark in range(60)]
        replies = [server.admin("POST", VERSIONS, content) for content in files]
        stored = {
            reply.json["version"]: content
            for reply, content in zip(replies, files, strict=True)
            if reply.status == 201
        }
        assert {reply.status for reply in replies} == {201, 503}
        assert "No space left" in replies[-1].json["error"]
        assert listed_versions(server) == list(stored)
        for version, content in stored.items():
            assert server.admin("GET", f"/v1/models/tax@{version}/file").body == content
        moved = server.admin("PUT", LIVE, {"version": 2})
        assert (moved.status, server.post(PREDICT, ONE).json["version"]) in {(200, 2), (503, 1)}


def test_200_slow_clients_stall_nobody(server):
    body = json.dumps(ONE).encode()
    request = f"POST {PREDICT} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
    with ExitStack() as stack:
        # They stop at every point of the headers and the body.
        slow = [(stack.enter_context(server.socket()), number % len(request)) for number in range(200)]
        for connection, sent in slow:
            connection.sendall(request[:sent])
        assert {server.post(PREDICT, ONE).status for _ in range(50)} == {200}
        assert server.admin("POST", VERSIONS, tree_file(1)).status == 201
        # None was dropped to make room.
        for connection, sent in slow:
            connection.sendall(request[sent:])
            assert connection.recv(12) == b"HTTP/1.1 200"


def test_small_requests_are_answered_all_through_a_long_one(models, tmp_path):
    fit_predictor("knn", loans(5000)).save(tmp_path / "near.whyso")
    open_directory(models).add("near", (tmp_path / "near.whyso").read_bytes())
    batch = json.dumps({"records": records_of(loans(10_000, seed=1))}).encode()
    with serving(models, max_work_seconds=600) as server:
        server.get("/v1/models/near")
        with callers(server, 2) as answers:
            started = time.monotonic()
            assert server.post("/v1/models/near/explain", batch).status == 200
            ended = time.monotonic()
    fifths = {
        int(5 * (answered - started) / (ended - started))
        for _, answered, _ in answers
        if started < answered < ended
    }
    assert fifths == set(range(5))


def test_the_largest_bodies_at_once_are_answered_or_refused_in_bounded_memory(server):
    size = 16 * 2**20 - 100
    bodies = [
        b'{"records": [%b{}]}' % (b"{}," * (size // 3)),
        b'{"records": [%b0]}' % (b"0.5," * (size // 4)),
        b'{"records": %b' % (b"[" * size),
        json.dumps({"records": [EVADER] * 10_000}).encode().ljust(size),
    ]
    with ThreadPoolExecutor(24) as pool:
        statuses = set(pool.map(lambda body: server.post(PREDICT, body).status, bodies * 6))
    assert statuses <= {200, 400, 413, 503}
    assert server.post(PREDICT, bodies[-1]).status == 200
    assert len(server.workers()) == 2
    for worker in server.workers():
        peak_kilobytes = Path(f"/proc/{worker}/status").read_text().partition("VmHWM:")[2].split()[0]
        assert int(peak_kilobytes) < 768 * 1024


def test_metrics_add_up_across_workers_and_outlive_one(server):
    eventually(lambda: len(server.workers()) == 2)
    first, second = server.workers()
    # With one worker paused, the other must take every request.
    for paused in (first, second):
        os.kill(paused, signal.SIGSTOP)
        assert {server.post(PREDICT, ONE).status for _ in range(10)} == {200}
        os.kill(paused, signal.SIGCONT)
    os.kill(first, signal.SIGKILL)
    eventually(lambda: len(server.workers()) == 3)
    text = server.get("/metrics").body
    assert (
        total(text, "whyso_predictions_total") == total(text, "whyso_requests_total", route="predict") == 20
    )
