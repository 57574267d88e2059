"""The families that a model file may name. A file picks from this table; it never names code."""

from importlib import import_module

from whyso.models.base import Model

# Each is imported on first use, from the module of its name.
KINDS = {
    "tree": "Tree",
    "rules": "RuleList",
    "bayes": "Bayes",
    "neighbors": "Neighbors",
    "linear": "Linear",
    "kernel": "Kernel",
    "network": "Network",
}


def kind_named(name: str) -> type[Model]:
    model: type[Model] = getattr(import_module(f"whyso.models.{name}.model"), KINDS[name])
    return model
