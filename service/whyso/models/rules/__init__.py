"""Rule lists. `rulelang` prints them."""

from whyso.models.conditions import Operator
from whyso.models.kind import Kind, StorageStruct
from whyso.models.rules.model import RuleList


class StoredCondition(StorageStruct, frozen=True):
    feature: int
    op: Operator
    values: tuple[float, ...] = ()


class StoredRule(StorageStruct, frozen=True):
    id: str
    conditions: tuple[StoredCondition, ...]
    label: int
    coverage: float | None = None
    accuracy: float | None = None
    decided: int | None = None
    probabilities: tuple[float, ...] | None = None
    votes: tuple[float, ...] | None = None


class StoredRuleList(StorageStruct, frozen=True):
    rules: tuple[StoredRule, ...]
    voting: bool = False


KIND = Kind(RuleList, StoredRuleList, "Rule list", "rule", file_format=1)
