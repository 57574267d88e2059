"""Points scorecards."""

from whyso.models.kind import Kind, StorageStruct
from whyso.models.scorecard.description import describe
from whyso.models.scorecard.model import Scorecard


class StoredBin(StorageStruct, frozen=True):
    points: int
    rows: float
    positives: float


class StoredCharacteristic(StorageStruct, frozen=True):
    cuts: tuple[float, ...]
    groups: tuple[tuple[int, ...], ...]
    bins: tuple[StoredBin, ...]
    missing: StoredBin
    missing_is_bin: bool


class StoredScale(StorageStruct, frozen=True):
    points: float
    odds: float
    pdo: float


class StoredScorecard(StorageStruct, frozen=True):
    features: tuple[int, ...]
    characteristics: tuple[StoredCharacteristic, ...]
    base_points: int
    positive: int
    scale: StoredScale


KIND = Kind(Scorecard, StoredScorecard, "Scorecard", "line", describe)
