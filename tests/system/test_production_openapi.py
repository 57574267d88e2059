"""Schemathesis calls every route of a real server, within and outside what the OpenAPI document allows."""

import subprocess
import sys
from pathlib import Path

from tests.support.served import numeric_file, stocked
from tests.support.server import ADMIN_TOKEN, serving

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Made-up names only ever reach a 404, so later runs name a model that exists.
EXISTING = """
[parameters]
reference = "sums"
name = "sums"
selector = "1"
"""
# Deletions come last, since they succeed.
RUNS = [("", []), (EXISTING, ["--exclude-method=DELETE"]), (EXISTING, ["--include-method=DELETE"])]


def test_no_request_gets_a_500_or_an_undocumented_reply(tmp_path):
    with serving(stocked(tmp_path / "models"), workers=2) as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        command += [f"--checks={CHECKS}", f"--header=Authorization: Bearer {ADMIN_TOKEN}", "--seed=0"]
        command += ["--max-examples=40", "--phases=coverage,fuzzing", "--suppress-health-check=all"]
        for configuration, methods in RUNS:
            if configuration:
                server.admin("POST", "/v1/models/sums/versions", numeric_file())
            (tmp_path / "schemathesis.toml").write_text(configuration)
            run = subprocess.run([*command, *methods], cwd=tmp_path, capture_output=True, text=True)
            assert run.returncode == 0, run.stdout + run.stderr
        lines = server.log()
        assert len(server.workers()) == 2
    assert [line for line in lines if line["level"] == "error"] == []
    assert {"predict", "infer"} <= {line["route"] for line in lines if line.get("version") == 1}
