"""The one pipeline from records to results, and `load`."""

from whyso.inference.decisions import Decisions
from whyso.inference.options import DecisionOptions
from whyso.inference.pipeline import DecisionRequest, Observer, Pipeline

__all__ = ["DecisionOptions", "DecisionRequest", "Decisions", "Observer", "Pipeline"]
