"""What earlier releases stored still opens, whole. The folders beside this file never change."""

import json
from pathlib import Path

import pytest

from whyso import load
from whyso.models.registry import KINDS, kind_named
from whyso.monitoring import replay
from whyso.store.repository.location import open_directory

HERE = Path(__file__).parent
every_format = pytest.mark.parametrize(
    "folder", sorted(HERE.glob("format-*")), ids=lambda folder: folder.name
)


def decisions(folder):
    return [
        json.loads(line) for log in folder.glob("decisions/*.jsonl") for line in log.read_text().splitlines()
    ]


@every_format
def test_every_file_gives_its_old_answers(folder):
    kinds = set()
    for decision in decisions(folder):
        (file,) = (folder / "models" / decision["model"]).rglob(f"{decision['version']}.whyso")
        model = load(file)
        (result,) = model.explain([decision["record"]])
        assert result["prediction"] == pytest.approx(decision["prediction"])
        assert result.get("probabilities") == pytest.approx(decision.get("probabilities"), abs=1e-6)
        kinds.add(model.fitted.name)
    assert kinds == {name for name in KINDS if kind_named(name).file_format <= int(folder.name[-1])}


@every_format
def test_the_directory_keeps_its_aliases_and_versions(folder):
    directory = open_directory(folder / "models")
    assert (directory.aliases("tree"), directory.versions("tree")) == ({"live": 3}, [1, 3])


@every_format
def test_the_decision_log_replays(folder, whyso, monkeypatch):
    monkeypatch.setattr(replay, "release", lambda: "a later one")
    result = whyso("replay", folder / "decisions", "--models", folder / "models")
    assert str(len(decisions(folder))) in result.stdout


def test_history_traffic_shadow_answers_and_outcomes_open(whyso):
    folder = HERE / "format-2"

    def printed(*arguments):
        return json.loads(whyso(*arguments, "--json", "--models", folder / "models").stdout)

    assert printed("traffic", "tree")["shadow"] == 1
    assert printed("history", "tree")["rollback"] == 1
    versions = printed("monitor", "tree", folder / "decisions")["versions"]
    outcomes = {(own["version"], own["role"]): own["outcomes"] for own in versions}
    assert outcomes == {(1, "served"): 0, (2, "served"): 0, (3, "served"): 1, (1, "shadow"): 1}
