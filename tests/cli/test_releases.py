"""The commands that release a model, on a folder and on a server."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.served import numeric_file, tree_file
from tests.support.server import ADMIN_TOKEN, serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    with serving(models) as running:
        yield running, models


@pytest.fixture(params=["folder", "server"])
def released(request, whyso, monkeypatch):
    """tax@1 is live, 2 and 3 are like it, and 4 needs other columns."""
    if request.param == "server":
        running, models = request.getfixturevalue("server")
        shutil.rmtree(models / "tax", ignore_errors=True)
        monkeypatch.setenv("WHYSO_SERVER", running.url)
        monkeypatch.setenv("WHYSO_ADMIN_TOKEN", ADMIN_TOKEN)
    for content in tree_file(0), tree_file(1), tree_file(2), numeric_file():
        Path("tax.whyso").write_bytes(content)
        whyso("push", "tax.whyso")
    return whyso


def test_a_version_goes_from_shadow_to_canary_and_is_withdrawn(released):
    assert released("promote", "tax@2", "--shadow").stdout == "tax@2 is the shadow.\n"
    assert "no longer the shadow" in released("promote", "tax@2", "--percent=10").stderr
    assert released("traffic", "tax").stdout == "tax@2 is the canary for 10% of requests.\n"
    assert '"percent": 10\n' in released("traffic", "tax", "--json").stdout
    assert released("traffic", "tax", "--end").stdout == "tax has no shadow and no canary.\n"
    assert json.loads(released("traffic", "tax", "--json").stdout) == {}


@pytest.mark.parametrize("flags", [[], ["--percent=5"]])
def test_a_refusal_has_a_line_for_each_break_and_force_turns_them_into_warnings(released, flags):
    heading, *breaks, remedy = released("promote", "tax@4", *flags, fails=True).stderr.splitlines()
    assert heading == "Error: tax@4 would break the callers of tax@1:"
    assert "  'income' is no longer a known column" in breaks
    assert "--force" in remedy
    assert released("promote", "tax@4", *flags, "--force").stderr.count("Warning") == len(breaks)


def test_rollbacks_go_back_through_the_history(released, monkeypatch):
    released("promote", "tax@3", "--if-version=1")
    released("promote", "tax@4", "--force")
    assert "points at version 4" in released("rollback", "tax", "--if-version=none", fails=True).stderr
    assert released("rollback", "tax").stdout == "tax@live is version 3 again (it was 4).\n"
    with monkeypatch.context() as patch:
        patch.delenv("WHYSO_ADMIN_TOKEN", raising=False)
        *_, last, _, advice = released("history", "tax").stdout.splitlines()
    assert (last.split()[2:], advice) == (
        ["rollback", "live:", "4", "->", "3"],
        "A rollback would make version 1 live.",
    )
    assert json.loads(released("rollback", "tax", "--json").stdout)["version"] == 1
    assert "no earlier live version" in released("rollback", "tax", fails=True).stderr


@pytest.mark.parametrize("released", ["folder"], indirect=True)
def test_the_list_shows_the_traffic_and_the_versions_of_a_model_without_aliases(released):
    released("promote", "tax@2", "--shadow")
    assert released("list").stdout.splitlines()[2].split()[:2] == ["tax@2", "(shadow)"]
    Path("models/tax/aliases.json").unlink()
    _, problem, *versions = released("list").stdout.splitlines()
    assert ("aliases.json in the model directory is missing" in problem, len(versions)) == (True, 4)


@pytest.mark.parametrize(
    "flags",
    [
        "--shadow --percent=5",
        "--shadow --alias=x",
        "--percent=0",
        "--percent=nan",
        "--percent=101",
        "--if-version=x",
    ],
)
def test_flags_that_make_no_sense_are_named(whyso, flags):
    assert flags.split()[0].partition("=")[0] in whyso("promote", "tax@2", *flags.split(), fails=True).stderr
