"""What a reader of the report must know: what was left out, what moved, and what makes scores unfair."""

from scipy.stats import chi2_contingency

from whyso.models.base import Model
from whyso.monitoring.drift import MODERATE_SHIFT
from whyso.schema import Json
from whyso.text import quoted, share_text

_UNEVEN_RATIO = 0.8
_SIGNIFICANCE = 0.05
# Without any drift the index is about bins / rows, and far more if chance leaves a bin empty.
_TIMES_CHANCE = 3
_ROWS_PER_BIN = 10
_FEATURES_NAMED = 5


class Warnings(list[Json]):
    def add(self, code: str, message: str, **more: object) -> None:
        if (warning := {"code": code, "message": message, **more}) not in self:
            self.append(warning)


def drift_text(model: Model, entry: Json) -> str:
    """The inputs that the model reads, and that have moved further than chance would take them."""
    moved = {}
    for feature in model.encoder.features:
        if feature.profile and (index := entry["drift"].get(feature.name)):
            per_bin = entry["decisions"] / len(feature.profile.counts)
            if per_bin >= _ROWS_PER_BIN and index >= max(MODERATE_SHIFT, _TIMES_CHANCE / per_bin):
                moved[feature.name] = index
    ranked = sorted(moved, key=moved.__getitem__, reverse=True)
    more = f" and {len(ranked) - _FEATURES_NAMED:,} more" if len(ranked) > _FEATURES_NAMED else ""
    return ", ".join(f"{quoted(name)} (PSI {moved[name]:.2f})" for name in ranked[:_FEATURES_NAMED]) + more


def uneven_text(answers: list[Json]) -> str:
    """The answers whose cases have outcomes most and least often, if the shares clearly differ."""
    low, high = (pick(answers, key=lambda own: own["outcome_share"]) for pick in (min, max))
    if low["outcome_share"] >= _UNEVEN_RATIO * high["outcome_share"]:
        return ""
    counts = [[own["outcomes"], own["decisions"] - own["outcomes"]] for own in answers]
    if chi2_contingency(counts, correction=False).pvalue >= _SIGNIFICANCE:
        return ""
    return " but ".join(
        f"{share_text(own['outcome_share'])} of the cases answered {quoted(own['answer'])}"
        for own in (high, low)
    )
