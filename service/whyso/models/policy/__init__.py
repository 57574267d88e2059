"""Policies: ordered rules around other models. `rulelang` prints them."""

from whyso.models.base import Model
from whyso.models.conditions import Operator
from whyso.models.kind import Kind, StorageStruct
from whyso.models.policy.model import Policy
from whyso.models.rules import StoredRule


class StoredComparison(StorageStruct, frozen=True):
    feature: int
    op: Operator
    other: int


class StoredPolicyRule(StoredRule, frozen=True):
    comparisons: tuple[StoredComparison, ...] = ()
    code: str | None = None
    code_text: str | None = None
    code_from: int | None = None
    label_counts: tuple[float, ...] | None = None


class StoredHeldModel(StorageStruct, frozen=True):
    name: str
    version: int
    sha256: str
    model: Model


class StoredReading(StorageStruct, frozen=True):
    feature: int
    model: int
    label: int | None = None


class StoredLabels(StorageStruct, frozen=True):
    name: str | None
    classes: tuple[str, ...]
    counts: tuple[float, ...]
    positive: str | None = None


class StoredPolicy(StorageStruct, frozen=True):
    rules: tuple[StoredPolicyRule, ...]
    models: tuple[StoredHeldModel, ...] = ()
    readings: tuple[StoredReading, ...] = ()
    data_labels: StoredLabels | None = None


KIND = Kind(Policy, StoredPolicy, "Policy", "rule")
