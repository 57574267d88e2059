"""docs/tutorial.md, run as it is written. Needs `curl`."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.server import free_ports

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")


def blocks(language):
    return [
        text for own, text in re.findall(r"^```(\w*)\n(.*?)^```", TUTORIAL, re.M | re.S) if own == language
    ]


def test_the_commands_print_what_the_tutorial_shows(tmp_path):
    [port] = free_ports(1)
    script = "".join(blocks("sh")).replace("localhost:8000", f"127.0.0.1:{port}")
    programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with (tmp_path / "printed").open("w") as printed:
        shell = subprocess.Popen(
            ["bash", "-ec", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": programs, "WHYSO_PORT": str(port), "WHYSO_WORKERS": "1"},
            stdout=printed,
            stderr=printed,
            start_new_session=True,
        )
    try:
        status = shell.wait(600)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    text = (tmp_path / "printed").read_text()
    assert status == 0, text[-2000:]
    words = "".join(text.split())
    shown = [line for block in blocks("") for line in block.splitlines()]
    assert [line for line in shown if "".join(line.split()) not in words] == []
