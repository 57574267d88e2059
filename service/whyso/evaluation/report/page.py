"""The validation report: one page with no script, for the screen and for paper."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from scipy.special import chdtri

from whyso.evaluation.importance import importances
from whyso.evaluation.inputs import Inputs
from whyso.evaluation.report import tables
from whyso.evaluation.report.plots import plots
from whyso.evaluation.validation import Validation
from whyso.monitoring.drift import shift_word
from whyso.pages.rendering import PAGE_STYLES, Templates
from whyso.schema import Feature
from whyso.store.atomic import atomic_file
from whyso.store.repository.stored_model import StoredModel

_TEMPLATES = Templates("whyso.evaluation.report")
_STYLES = (*PAGE_STYLES, "report.css")


class FeatureLine(NamedTuple):
    feature: Feature
    importance: float
    drift: float | None
    shift: str


@dataclass(frozen=True, eq=False)
class Report:
    """`source` is the table's file. With `folds`, each row was answered by a model fitted without it."""

    stored: StoredModel
    validation: Validation
    inputs: Inputs
    source: str | None
    notices: Sequence[str] = ()
    folds: int = 0

    def save(self, path: Path) -> None:
        page = _TEMPLATES.document("report.html", _STYLES, **self._context())
        with atomic_file(path) as file:
            file.write(page.encode(errors="replace"))

    def fragment(self) -> str:
        return _TEMPLATES.fragment("sections.html", _STYLES, **self._context())

    def _context(self) -> dict[str, object]:
        return {
            "report": self,
            "stored": self.stored,
            "validation": self.validation,
            "tables": tables,
            "plots": plots(self.validation),
            "version": version("whyso"),
        }

    @cached_property
    def features(self) -> list[FeatureLine]:
        """The most important first."""
        model, drift = self.stored.model, self.inputs.drift.indexes()
        shares = importances(model, self.inputs.sample)
        lines = (
            FeatureLine(own, shares[own.name], drift.get(own.name), self._shift(own, drift.get(own.name)))
            for own in model.schema.inputs
        )
        return sorted(lines, key=lambda line: -line.importance)

    def _shift(self, feature: Feature, index: float | None) -> str:
        """Between two samples of one population, the index is a chi-squared number over their sizes."""
        if index is None or not feature.profile:
            return ""
        counts = [count for count in (*feature.profile.counts, feature.profile.missing) if count]
        scale = 1 / (sum(counts) or 1) + 1 / len(self.validation.rows)
        return shift_word(index) if index > scale * chdtri(max(len(counts) - 1, 1), 0.05) else ""

    @property
    def source_name(self) -> str:
        return {None: "a table in memory", "-": "standard input"}.get(self.source) or Path(
            str(self.source)
        ).name

    @cached_property
    def source_sha256(self) -> str | None:
        if self.source in (None, "-") or not (path := Path(str(self.source))).is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @property
    def threshold(self) -> float | None:
        """The positive class's probability from which the model answers it, if it has such a cut-off."""
        target, validation = self.stored.model.schema.target, self.validation
        if not validation.ranking or not validation.rows.answers_are_labels or len(target.classes) != 2:
            return None
        if target.threshold is None:
            return 0.5
        return target.threshold if validation.positive == target.positive else 1 - target.threshold
