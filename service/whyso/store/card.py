"""How a model was made, and how well it did."""

import math
from typing import Annotated, TypeAlias

from msgspec import Meta, field

from whyso.errors import InvalidInput
from whyso.models.kind import SinceFormat2, StorageStruct
from whyso.text import quoted

_Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_Setting: TypeAlias = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | float | str | bool | None

# The `algorithm` of rules that a person wrote.
COMPILED = "compiled"


class ClassScores(StorageStruct, frozen=True):
    """A score is None where it is undefined, such as the precision of a class that was never predicted."""

    rows: _Count
    precision: float | None
    recall: float | None


class Scores(StorageStruct, frozen=True):
    """Measured on rows that the model was not fitted to. `confusion` is [true class][predicted class]."""

    rows: _Count
    folds: _Count | None = None
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    auc: float | None = None
    log_loss: float | None = None
    classes: dict[str, ClassScores] = field(default_factory=dict)
    confusion: tuple[tuple[_Count, ...], ...] = ()
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None

    def __post_init__(self) -> None:
        if any(len(line) != len(self.classes) for line in (self.confusion, *self.confusion)):
            raise InvalidInput("The confusion matrix needs a row and a column per class.")

    @property
    def constant_log_loss(self) -> float:
        """The log loss of always giving these rows' own class shares."""
        shares = [own.rows / max(self.rows, 1) for own in self.classes.values()]
        return sum(share * math.log(1 / share) for share in shares if share)

    @property
    def auc_error(self) -> float:
        """The standard error of random scores' AUC (that of the Mann-Whitney statistic), over all classes.

        Where the classes' rows are not recorded, it is that of two equal classes.
        """
        total = max(self.rows, 2)
        rows = [own.rows for own in self.classes.values() if 0 < own.rows < total] or [total // 2]
        variances = [(total + 1) / (12 * own * (total - own)) for own in rows]
        return math.sqrt(sum(variances) / len(rows) / max(len(rows) - 1, 1))


class Period(StorageStruct, frozen=True):
    """The scores from the time `first` to `last`, of a model that was fitted to earlier rows."""

    first: str
    last: str
    fitted_rows: _Count
    rows: _Count
    base_rate: float | None = None
    accuracy: float | None = None
    auc: float | None = None
    log_loss: float | None = None
    rmse: float | None = None

    @property
    def text(self) -> str:
        return " to ".join(dict.fromkeys([self.first, self.last]))


class FoldPlan(StorageStruct, frozen=True):
    """The columns that the folds followed."""

    group: str | None = None
    time: str | None = None
    periods: tuple[Period, ...] = ()

    @property
    def text(self) -> str:
        parts = ("in order of", self.time), ("grouped by", self.group)
        return ", ".join(f"{how} {quoted(name)}" for how, name in parts if name is not None)


class Card(StorageStruct, frozen=True):
    """`scores` is keyed by how they were measured: `cross_validation`, `test` or `fidelity`."""

    algorithm: str
    options: dict[str, _Setting | tuple[_Setting, ...]] = field(default_factory=dict)
    seed: _Count | None = None
    rows: _Count | None = None
    data_sha256: str | None = None
    scores: dict[str, Scores] = field(default_factory=dict)
    fold_plan: SinceFormat2[FoldPlan | None] = None
