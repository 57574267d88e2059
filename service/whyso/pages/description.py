"""A model in words, for the kinds that have no drawing and the models that a drawing cannot hold."""

from whyso.explain.descriptions import model_text
from whyso.models.base import Model
from whyso.models.neighbors.description import overview
from whyso.models.neighbors.model import Neighbors
from whyso.models.policy.model import Policy
from whyso.models.registry import kind_named
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.pages.tree import drawing
from whyso.rulelang.policy_printer import policy_text

MAX_RULES = 2000


def page_text(model: Model) -> str:
    """Pages are passed around, so they never hold training rows. A policy's models are drawn apart."""
    if isinstance(model, Neighbors):
        return overview(model)
    return policy_text(model) if isinstance(model, Policy) else model_text(model)


def is_drawn_in_full(model: Model) -> bool:
    """Charts are rounded, and the drawings of trees and rules have a limit."""
    if isinstance(model, Tree):
        return drawing(model).is_complete
    if isinstance(model, RuleList | Policy):
        return model.size <= MAX_RULES
    return not kind_named(model.name).figures
