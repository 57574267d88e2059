import pytest

from tests.support.served import rules_file, stocked
from whyso.inference import DecisionOptions, DecisionRequest, Pipeline
from whyso.monitoring.decision_log import DecisionLog
from whyso.store.repository.location import open_directory
from whyso.store.repository.reference import Reference
from whyso.store.repository.stored_model import StoredModel


@pytest.fixture
def directory(tmp_path):
    """tax@1 is the tree, and tax@2 the rule list."""
    directory = open_directory(stocked(tmp_path / "models"))
    directory.add("tax", rules_file())
    return directory


@pytest.fixture
def decide(directory, tmp_path):
    """Answers records as a server does, with its log in the folder `log`."""
    log = DecisionLog(tmp_path / "log")

    def answer(records, reference="tax", *, ids=(), unseen="error", **question):
        stored = StoredModel.from_directory(directory, Reference.parse(reference))
        options = DecisionOptions.from_json({"unseen": unseen, **question}, explain=bool(question))
        request = DecisionRequest(stored, records, options, [*ids, *[None] * len(records)] if ids else None)
        return Pipeline(stored.model, options, request.ids, [log.observer(request)]).run(records).results()

    return answer
