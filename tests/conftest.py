import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from whyso.cli import main

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

for name in [name for name in os.environ if name.startswith("WHYSO_")]:
    del os.environ[name]


@pytest.fixture
def whyso(tmp_path, monkeypatch):
    """Runs a command in an empty folder. It must succeed, or with `fails=True` refuse without a crash."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run
