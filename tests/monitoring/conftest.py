import pytest

from tests.support.served import rules_file, stocked
from whyso.inference.options import Inquiry
from whyso.inference.results import results_of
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
        model = StoredModel.from_directory(directory, Reference.parse(reference))
        inquiry = Inquiry.from_json(question)
        answers = model.model.evaluate(model.model.encoder.records(records, unseen))
        results = results_of(answers)
        inquiry.extend(model.model, answers, results)
        for result, identifier in zip(results, ids, strict=False):
            result["id"] = identifier
        entry = log.entry(model, records, unseen=unseen, explain=bool(inquiry), inquiry=inquiry)
        entry.add(results)
        entry.write()
        return results

    return answer
