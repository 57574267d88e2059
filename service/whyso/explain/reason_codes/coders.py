"""Which models can give reason codes. A coder is prepared once, and lives as long as its model."""

from weakref import WeakKeyDictionary

from whyso.errors import InvalidInput, shown
from whyso.explain.reason_codes.base import Coder
from whyso.explain.reason_codes.conditions import ConditionCoder
from whyso.explain.reason_codes.policy import PolicyCoder
from whyso.explain.reason_codes.sums import SumCoder, stored_baselines, with_baselines
from whyso.models.additive.model import AdditiveModel
from whyso.models.base import Model
from whyso.models.policy.model import Policy
from whyso.models.rules.model import RuleList
from whyso.models.scorecard.model import Scorecard
from whyso.models.tree.model import Tree
from whyso.schema import Floats

_coders: WeakKeyDictionary[Model, Coder] = WeakKeyDictionary()


def coder_of(model: Model) -> Coder:
    """For a model that `has_reason_codes`."""
    if model not in _coders:
        _coders[model] = _new_coder(model)
    return _coders[model]


def _new_coder(model: Model) -> Coder:
    if isinstance(model, Policy):
        return PolicyCoder(
            model, {own: coder_of(model.models[own].model) for own in model.code_sources.values()}
        )
    check_codes(model)
    assert isinstance(model, AdditiveModel | Tree | RuleList)
    return SumCoder(model) if isinstance(model, AdditiveModel) else ConditionCoder(model)


def ready_for_codes(model: Model, rows: Floats, weights: Floats) -> Model:
    """A model that was just fitted to these rows, with whatever its reason codes need of them."""
    if model.has_reason_codes and isinstance(model, AdditiveModel) and not isinstance(model, Scorecard):
        model = with_baselines(model, rows, weights)
    check_codes(model)
    return model


def check_codes(model: Model) -> None:
    """Refuses a spec with a code for a model that cannot give reason codes."""
    coded = [feature.name for feature in model.schema.features if feature.code]
    if coded and (obstacle := _obstacle(model)):
        raise InvalidInput(f"The spec has a code for {shown(coded[0])}, but {obstacle}.")


def _obstacle(model: Model) -> str | None:
    if isinstance(model, Tree | Scorecard):
        return None
    if isinstance(model, RuleList):
        return "rules that vote give no reason codes; ordered rules do" if model.voting else None
    if not isinstance(model, AdditiveModel):
        return f"a {model.name} model gives no reason codes; scorecards, trees and linear models do"
    if None in stored_baselines(model):
        return f"reason codes are measured from training averages, and this {model.name} model holds none"
    return None
