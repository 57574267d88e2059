"""Policies around models that are at hand, with no model directory."""

from whyso.inference.predictor import Predictor
from whyso.rulelang.compiler import RuleFile
from whyso.schema.spec import Spec
from whyso.store.card import Card
from whyso.store.format.model_file import from_bytes, to_bytes
from whyso.store.repository.stored_model import StoredModel


def rule_file(text, spec=None, **models):
    """Each predictor is version 1 of the model that its keyword names."""

    def find(reference):
        name = reference.partition("@")[0]
        return StoredModel.from_bytes(to_bytes(models[name].fitted, models[name].card), name, 1).held()

    return RuleFile(text, Spec.of(spec), find)


def policy(text, spec=None, **models):
    """Compiled, saved and loaded again."""
    return Predictor(*from_bytes(to_bytes(rule_file(text, spec, **models).compile(), Card("compiled"))))
