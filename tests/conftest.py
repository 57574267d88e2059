import hashlib
import os
from importlib.metadata import version
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from whyso.cli import main
from whyso.models.registry import KINDS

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

# Unchecked, a bad index in compiled code corrupts memory in silence. The checked code has a cache of its own,
# named for its sources, since Numba would not notice an edit to a helper in another file.
ROOT = Path(__file__).parents[1]
sources = [file.read_bytes() for file in sorted(ROOT.glob("service/whyso/training/**/*.py"))]
digest = hashlib.sha256(b"".join(source for source in sources if b"compiled" in source)).hexdigest()
cache = ROOT / ".numba_cache" / f"{version('numba')}-{digest[:16]}"
os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(cache)}


@pytest.fixture
def whyso(tmp_path, monkeypatch):
    """Runs a command in an empty folder. It must succeed, or with `fails=True` refuse without a crash."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False, stdin=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


@pytest.fixture
def toy_kinds(monkeypatch):
    """The one registration that each toy kind needs."""
    monkeypatch.setitem(KINDS, "cutoff", "tests.support.toy_kind")
    monkeypatch.setitem(KINDS, "ratio", "tests.support.toy_holder")
