"""Two models' scores on the same labelled rows, and the rows on which they disagree."""

from collections.abc import Callable

import numpy as np

from whyso.errors import InvalidInput, listed, shown
from whyso.evaluation.gathering import Gatherer
from whyso.evaluation.intervals import Estimate
from whyso.evaluation.scored_rows import ScoredRows
from whyso.evaluation.validation import Focus, focus_on
from whyso.models.base import Model
from whyso.monitoring.diff import Sample
from whyso.schema import Json, Mask, Vocabulary


class PairedScores:
    """Follows the samples of a diff. `target` names the column of true labels."""

    def __init__(
        self, old: Model, new: Model, target: str, positive: str | None, adverse: str | None
    ) -> None:
        answers = sorted({*old.schema.target.classes, *new.schema.target.classes})
        if adverse is not None and Vocabulary(answers).find_written(adverse) is None:
            raise InvalidInput(f"The adverse answer {shown(adverse)} is not one of {listed(answers)}.")
        self._gatherers = [Gatherer(model, target, positive=positive) for model in (old, new)]
        self._positive, self._adverse = positive, adverse
        self._refusal: InvalidInput | None = None

    def add(self, sample: Sample) -> None:
        """Labels that cannot be read are refused only by `report`, so that the rest of a diff goes on."""
        try:
            if not self._refusal and len(labels := sample.column(self._gatherers[0].label)):
                for gatherer, decisions in zip(self._gatherers, sample.decisions, strict=True):
                    gatherer.add(decisions.answers, labels)
        except InvalidInput as refusal:
            self._refusal = refusal

    def report(self, notify: Callable[[str], None]) -> Json:
        """Empty if no row had a label."""
        if self._refusal:
            raise self._refusal
        if not all(self._gatherers):
            return {}
        old, new = self._gatherers[0].rows(notify), self._gatherers[1].rows(lambda _: None)
        before, after = old.estimates(), new.estimates()
        scores = {name: _compared(before[name], after[name]) for name in before if name in after}
        report: Json = {"labelled": len(old), "scores": scores}
        if not old.classes:
            return report
        focus = self._focus(0, old, self._positive, notify)
        if focus.positive is None:
            return report
        positive = old.classes[focus.positive]
        report["positive"], adverse = positive, self._focus(1, new, positive, notify).adverse
        if focus.adverse is None or adverse is None:
            notify("To count the rows swapped in and out, name the adverse answer with --adverse.")
            return report
        was, now = old.predictions == focus.adverse, new.predictions == adverse
        return report | {
            "swapped_in": _swapped(old, was & ~now, focus.positive) | {"adverse": old.answers[focus.adverse]},
            "swapped_out": _swapped(old, now & ~was, focus.positive) | {"adverse": new.answers[adverse]},
        }

    def _focus(
        self, side: int, rows: ScoredRows, positive: str | None, notify: Callable[[str], None]
    ) -> Focus:
        """The adverse answer may be that of one model alone, as when a policy replaces a bare model."""
        has_it = Vocabulary(rows.answers).find_written(self._adverse or "") is not None
        return focus_on(
            rows, self._gatherers[side].target, positive, self._adverse if has_it else None, notify
        )


def _compared(old: Estimate, new: Estimate) -> Json:
    change = new.minus(old)
    interval = change.interval() if len(change.influence) > 1 else None
    return {"old": old.value, "new": new.value, "difference": change.value, "interval": interval}


def _swapped(rows: ScoredRows, swapped: Mask, positive: int) -> Json:
    return {"rows": int(np.count_nonzero(swapped)), "observed": rows.share(rows.truth == positive, swapped)}
