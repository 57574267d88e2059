import errno
import json
import os
import shutil
from datetime import UTC, datetime

import pytest

from tests.support.served import EVADER
from whyso.errors import Unavailable
from whyso.inference import DecisionOptions, Pipeline
from whyso.monitoring import decision_log
from whyso.monitoring.decision_log import DecisionLog, Served
from whyso.store.repository.reference import Reference
from whyso.store.repository.stored_model import StoredModel


def lines_in(folder):
    return [json.loads(line) for path in sorted(folder.iterdir()) for line in path.read_bytes().splitlines()]


def test_a_line_holds_the_question_the_model_and_the_answer(decide, tmp_path):
    (result,) = decide([EVADER], ids=["case\n17"], counterfactual={"to": "no"})
    (line,) = lines_in(tmp_path / "log")
    assert (line["id"], line["caller_id"], line["record"]) == (result["decision_id"], "case\n17", EVADER)
    assert (line["model"], line["version"], len(line["sha256"])) == ("tax", 1, 64)
    assert line["options"] == {
        "explain": True,
        "unseen": "error",
        "counterfactual": {"to": "No", "fixed": []},
    }
    assert all(
        line[key] == result[key] for key in ("prediction", "probabilities", "reason", "counterfactual")
    )
    assert datetime.fromisoformat(line["time"]).tzinfo == UTC


def test_every_decision_has_its_own_id(decide):
    assert len({result["decision_id"] for result in decide([EVADER] * 3) + decide([EVADER] * 3)}) == 6


def test_files_roll_by_day(decide, tmp_path, monkeypatch):
    moments = iter([datetime(2030, 1, 1, 23, 59, 59, tzinfo=UTC), datetime(2030, 1, 2, tzinfo=UTC)])
    monkeypatch.setattr(decision_log, "datetime", type("Clock", (), {"now": lambda _: next(moments)}))
    decide([EVADER])
    decide([EVADER])
    assert sorted(path.name[:10] for path in (tmp_path / "log").iterdir()) == ["2030-01-01", "2030-01-02"]


def test_a_full_disk_fails_the_request_and_leaves_no_part_of_it(decide, tmp_path, monkeypatch):
    def half_then_full(file, content, write=os.write):
        if not bytes(content).startswith(b'{"format"'):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(file, content[:100])

    before = decide([EVADER])
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", half_then_full)
        with pytest.raises(Unavailable, match="No space"):
            decide([EVADER] * 2)
    answered = [result["decision_id"] for result in before + decide([EVADER])]
    assert [line["id"] for line in lines_in(tmp_path / "log")] == answered


def test_a_shadows_answers_refer_to_the_served_decisions_from_files_of_their_own(directory, tmp_path):
    shadow = StoredModel.from_directory(directory, Reference("tax", 2))
    decisions = Pipeline(shadow.model, DecisionOptions()).run([EVADER] * 2)
    served = [Served(f"id-{day}", datetime(2030, 1, day, tzinfo=UTC)) for day in (1, 2)]
    DecisionLog(tmp_path / "log").append_shadow(served, shadow, decisions)
    files = sorted((tmp_path / "log").iterdir())
    assert [path.name[:10] + path.suffix for path in files] == ["2030-01-01.shadow", "2030-01-02.shadow"]
    line, result = lines_in(tmp_path / "log")[1], decisions.results()[1]
    assert (line["decision_id"], line["time"], line["version"]) == ("id-2", "2030-01-02T00:00:00Z", 2)
    assert (line["prediction"], line["probabilities"]) == (result["prediction"], result["probabilities"])


def test_a_folder_that_vanishes_is_made_again(decide, tmp_path):
    shutil.rmtree(tmp_path / "log")
    (result,) = decide([EVADER])
    assert [line["id"] for line in lines_in(tmp_path / "log")] == [result["decision_id"]]


def test_a_folder_that_cannot_be_made_again_fails_the_request(decide, tmp_path):
    shutil.rmtree(tmp_path / "log")
    (tmp_path / "log").touch()
    with pytest.raises(Unavailable, match="no answer is given"):
        decide([EVADER])


def test_a_place_that_cannot_hold_a_log_is_refused_at_once(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(Unavailable, match="cannot be written"):
        DecisionLog(tmp_path / "taken")
