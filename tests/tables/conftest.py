import pytest

from whyso.tables.datasets.labelled import read_labelled_table
from whyso.tables.datasets.roles import Roles
from whyso.tables.read_options import ReadOptions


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
        return read_labelled_table(str(path), ReadOptions(notify=notes.append, **reading), roles)

    return run
