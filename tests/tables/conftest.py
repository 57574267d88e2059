import pytest

from whyso.tables.datasets.labelled import read_examples
from whyso.tables.datasets.roles import Roles
from whyso.tables.reading import Reading


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read(tmp_path, notes):
    """Reads training examples from a path, or from the content of a file, with `y` as the target."""

    def run(content, name="table.csv", roles=None, **reading):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        roles = Roles(**{"target": "y"} | (roles or {}))
        return read_examples(str(path), Reading(tell=notes.append, **reading), roles)

    return run
