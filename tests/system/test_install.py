"""Installs as a user would, each time into a new environment outside the checkout. Needs `git`."""

import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support.served import ONE, stocked
from tests.support.server import HOST, serving

ROOT = Path(__file__).parents[2]
TAX = ROOT / "tests" / "textbook" / "tax.csv"
TRAIN = ("train", TAX, "--target=cheat", "--algorithm=c45", "--folds=0")


class Environment:
    def __init__(self, folder):
        self._programs = folder / "bin"
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)

    def run(self, program, *arguments, fails=False):
        result = subprocess.run([self._programs / program, *arguments], capture_output=True, text=True)
        assert (result.returncode != 0) == fails, result.stdout + result.stderr
        return result

    def install(self, requirement):
        self.run("pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", requirement)

    def reason_served_from(self, models):
        command = (self._programs / "whyso", "serve", f"--host={HOST}", "--port=0")
        with serving(models, command=command) as server:
            assert server.get("/").status == server.get("/docs").status == 200
            [result] = server.post("/v1/models/tax/explain", ONE).json["results"]
        assert result["explanation"]["kind"] == "path"
        return result["reason"]


@pytest.fixture
def environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    # No compiler, and no wheel that one has built before.
    monkeypatch.setenv("CC", "false")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    return Environment(tmp_path / "environment")


def test_the_wheel_serves_alone_and_trains_with_its_extra(environment, tmp_path):
    environment.run("pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("whyso-*.whl")

    environment.install(wheel)
    installed = {line.partition("==")[0].strip() for line in environment.run("pip", "freeze").stdout.split()}
    assert "numpy" in installed
    assert not installed & {"gunicorn_h1c", "numba", "pandas", "scikit-learn", "scipy"}
    assert "income" in environment.reason_served_from(stocked(tmp_path / "given"))
    assert "tax" in environment.run("whyso", "list", "--models=given").stdout
    assert "needs the extra 'train'" in environment.run("whyso", *TRAIN, fails=True).stderr

    environment.install(f"{wheel}[train]")
    environment.run("whyso", *TRAIN)
    assert environment.reason_served_from(tmp_path / "models")


def test_the_last_commit_installs_from_git_and_trains_and_serves(environment, tmp_path):
    # Older releases of pip take extras only with a URL that has a host.
    environment.install(f"whyso[train] @ git+file://localhost{quote(str(ROOT))}")
    location = environment.run("python", "-c", "import whyso; print(whyso.__file__)").stdout
    assert location.startswith(str(tmp_path))
    environment.run("whyso", *TRAIN)
    assert environment.reason_served_from(tmp_path / "models")
