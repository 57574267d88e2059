"""The kinds that a model file may name. A file picks from this table; it never names code."""

from importlib import import_module

from whyso.models.kind import Kind

# Each package defines `KIND`, and is imported on first use.
KINDS = {
    "tree": "whyso.models.tree",
    "rules": "whyso.models.rules",
    "policy": "whyso.models.policy",
    "bayes": "whyso.models.bayes",
    "neighbors": "whyso.models.neighbors",
    "linear": "whyso.models.linear",
    "scorecard": "whyso.models.scorecard",
    "kernel": "whyso.models.kernel",
    "network": "whyso.models.network",
    "ensemble": "whyso.models.ensemble",
}


def kind_named(name: str) -> Kind:
    kind: Kind = import_module(KINDS[name]).KIND
    return kind
