"""What only a real server shows. tests/system/test_production.py has the slow cases."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPResponse

import pytest

from tests.support import checker
from tests.support.served import ONE, rules_file, stocked
from tests.support.server import ADMIN_TOKEN, HOST, WHYSO_SERVE, eventually, free_ports, serving
from tests.support.tables import loans, records_of

PREDICT = "/v1/models/tax/predict"
BODY = json.dumps(ONE).encode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return stocked(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="module")
def server(folder):
    with serving(folder, max_body_bytes=2_000_000) as server:
        yield server


def reply_on(connection):
    with closing(HTTPResponse(connection)) as response:
        response.begin()
        return response.status, json.loads(response.read())


@pytest.mark.parametrize(("algorithm", "kind"), [("ripper", "rule"), ("c45", "path")])
def test_a_model_trained_meanwhile_explains_its_answers(server, folder, whyso, algorithm, kind):
    loans().to_csv("loans.csv", index=False)
    whyso(
        "train",
        "loans.csv",
        "--target=decision",
        f"--algorithm={algorithm}",
        f"--name={algorithm}",
        "--folds=0",
        f"--models={folder}",
    )
    records = records_of(loans(30, seed=1, missing=0.2))
    results = server.post(f"/v1/models/{algorithm}/explain", {"records": records}).json["results"]
    assert {result["explanation"]["kind"] for result in results} == {kind}
    for result, record in zip(results, records, strict=True):
        checker.check(result, record)


def test_push_and_promote_act_on_a_server(server, whyso, tmp_path, monkeypatch):
    server.admin("POST", "/v1/models/pushed/versions", server.admin("GET", "/v1/models/tax/file").body)
    (tmp_path / "pushed.whyso").write_bytes(rules_file())
    monkeypatch.setenv("WHYSO_SERVER", server.url)
    assert "WHYSO_ADMIN_TOKEN" in whyso("push", "pushed.whyso", fails=True).stderr
    monkeypatch.setenv("WHYSO_ADMIN_TOKEN", ADMIN_TOKEN)
    pushed = whyso("push", "pushed.whyso")
    assert pushed.stdout == "pushed@2\n"
    assert "whyso promote pushed@2" in pushed.stderr
    assert "points at version 1" in whyso("promote", "pushed@2", "--if-version=7", fails=True).stderr
    whyso("promote", "pushed@2")
    assert server.get("/v1/models/pushed").json["version"] == 2


def test_push_promote_and_list_act_on_the_model_directory(whyso, tmp_path):
    stocked(tmp_path / "models")
    (tmp_path / "tax.whyso").write_bytes(rules_file())
    whyso("push", "tax.whyso")
    assert json.loads(whyso("promote", "tax@2", "--json").stdout)["previous"] == 1
    (tmp_path / "models/tax/1.whyso").write_bytes(b"broken")
    _, first, second = (line.split() for line in whyso("list").stdout.splitlines())
    assert (first[:2], second[:3]) == (["tax@1", "damaged:"], ["tax@2", "live", "ripper"])


def test_one_connection_outlasts_refusals_and_every_kind_of_body(server):
    with closing(server.connect()) as connection:
        bodies = [
            BODY,
            iter([BODY[:9], BODY[9:]]),
            BODY.ljust(1_500_000),
            b"{",
            bytes(3_000_000),
            iter([bytes(10**6)] * 3),
            BODY,
        ]
        statuses = [server.post(PREDICT, body, connection=connection).status for body in bodies]
        probe = server.call("HEAD", "/healthz", connection=connection)
        assert server.get("/healthz", connection=connection).json == {"status": "ok"}
    assert statuses == [200, 200, 200, 400, 413, 413, 200]
    assert (probe.status, probe.body) == (200, b"")


def test_the_token_is_checked_before_the_body_arrives(server):
    with server.socket() as connection:
        connection.sendall(b"POST /v1/models/tax/versions HTTP/1.1\r\nHost: x\r\nContent-Length: 999\r\n\r\n")
        assert reply_on(connection)[0] == 401


def test_broken_http_gets_a_json_error(server):
    with server.socket() as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nAuthorization Bearer mistyped-token\r\n\r\n")
        status, reply = reply_on(connection)
    assert (status, reply["code"]) == (400, "unreadable")
    assert "mistyped-token" not in server.log_text()


def test_a_taken_port_is_refused_in_one_line(server, whyso):
    assert "Cannot listen" in whyso("serve", f"--host={HOST}", f"--port={server.port}", fails=True).stderr


def test_sigterm_finishes_the_request_under_way(folder):
    with serving(folder) as server, server.socket() as connection:
        head = f"POST {PREDICT} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(BODY)}\r\n"
        connection.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in connection.recv(100)
        server.process.terminate()
        eventually(lambda: "Handling signal: term" in server.log_text())
        connection.sendall(BODY)
        assert reply_on(connection)[0] == 200
        assert server.process.wait(60) == 0


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_stopping_worker_does_not_promise_to_keep_a_connection(folder, stop):
    with serving(folder) as server, server.socket() as busy, server.socket() as idle:
        head = f"POST {PREDICT} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(BODY)}\r\n"
        idle.sendall(f"{head}\r\n".encode() + BODY)
        assert reply_on(idle)[0] == 200
        busy.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in busy.recv(100)
        server.process.send_signal(stop)
        assert idle.recv(1) == b""
        busy.sendall(BODY)
        with closing(HTTPResponse(busy)) as response:
            response.begin()
            assert (response.status, response.headers["Connection"]) == (200, "close")


def test_a_slow_sender_is_answered_and_only_a_pause_is_a_stall(folder):
    script = "from whyso.private_apis import gunicorn; gunicorn.STALL_SECONDS = 2; import whyso.__main__"
    command = [sys.executable, "-c", script, "serve", f"--host={HOST}", "--port=0"]
    head = f"POST {PREDICT} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(BODY)}\r\n\r\n".encode()
    with serving(folder, command=command) as server, server.socket() as steady, server.socket() as paused:
        paused.sendall(head + BODY[:9])
        steady.sendall(head)
        for position in range(len(BODY)):
            steady.sendall(BODY[position : position + 1])
            time.sleep(3 / len(BODY))
        assert reply_on(steady)[0] == 200
        status, reply = reply_on(paused)
    assert (status, reply["code"]) == (408, "too_slow")


def test_an_unread_log_costs_lines_and_stops_nothing(folder):
    [port] = free_ports(1)
    command = [*WHYSO_SERVE, f"--port={port}", f"--models={folder}", "--workers=1"]

    def status(path):
        with suppress(ConnectionRefusedError), closing(HTTPConnection(HOST, port, timeout=60)) as connection:
            connection.request("GET", path)
            return connection.getresponse().status

    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            eventually(lambda: status("/healthz"))
            assert {status(f"/{'x' * 300}") for _ in range(400)} == {404}
            assert status("/healthz") == 200
            kept = os.read(server.stderr.fileno(), 2**20)
            status("/last")
            last = json.loads(server.stderr.readline())
        finally:
            server.terminate()
    assert kept.count(b'xxx"') + last["lines_dropped"] == 400


def test_a_killed_supervisor_leaves_no_metrics_behind(folder):
    with serving(folder) as server:
        assert list(server.temporary.glob("whyso-metrics-*"))
        server.process.kill()
        eventually(lambda: not list(server.temporary.glob("whyso-metrics-*")))


def test_sigterm_does_not_wait_for_an_idle_connection(folder):
    with serving(folder) as server, closing(server.connect()) as connection:
        assert server.post(PREDICT, ONE, connection=connection).status == 200
        server.process.terminate()
        assert server.process.wait(20) == 0  # gunicorn alone would wait 30 seconds.


def test_plain_gunicorn_serves_the_application(folder):
    command = [
        sys.executable,
        "-m",
        "gunicorn",
        f"--bind={HOST}:0",
        "--no-control-socket",
        "whyso.api:create_app()",
    ]
    with serving(folder, command=command) as server:
        assert server.post(PREDICT, ONE).json["results"][0]["prediction"] == "Yes"


def test_serving_imports_no_training_library(folder):
    script = f"""
import sys
import whyso.api.server, whyso.cli.commands.serve
assert not {{"numpy", "flask"}} & sys.modules.keys(), "the supervising process stays small"
from whyso.api import Settings, create_app
client = create_app(Settings(models={str(folder)!r})).test_client()
assert client.post({PREDICT!r}, json={ONE!r}).status_code == 200
print(sorted({{"pandas", "sklearn", "numba", "scipy"}} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
