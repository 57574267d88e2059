"""What the Monitoring tab shows of a monitoring report."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from whyso.api.console.timelines import Calendar, Series, Timeline
from whyso.monitoring.drift import LARGE_SHIFT, shifts
from whyso.pages.filters import visible
from whyso.pages.tables import FIGURES, Table, written
from whyso.schema import Json

# The first that a model has is drawn over time.
_MAIN_FIGURES = ("auc", "accuracy", "log_loss", "rmse", "mae")
_MAX_ANSWERS = 10
_VERDICTS = {"shadow": "the shadow", "served": "the served version", None: "neither, clearly"}


class DriftLine(NamedTuple):
    """An index, or None, for each version."""

    feature: str
    indexes: list[float | None]
    shift: str


def monitoring_view(report: Json) -> Json:
    """The context of report.html."""
    entries = report["versions"]
    scored = [entry["scores"] for entry in entries if entry["scores"]]
    figures = [name for name in _MAIN_FIGURES if any(own.get(name) is not None for own in scored)]
    return {
        "report": report,
        "versions": _versions(entries, figures),
        "timelines": list(_timelines(report, figures)) if entries else [],
        "comparisons": [(own, _compared(own)) for own in report["comparisons"]],
        "drift_titles": [(_title(entry), _colour(entry["version"])) for entry in entries if entry["drift"]],
        "drift": _drift([entry for entry in entries if entry["drift"]]),
        "answers": _answers([entry for entry in entries if entry["role"] == "served"]),
    }


def _title(entry: Json) -> str:
    return f"@{entry['version']}" + (" shadow" if entry["role"] == "shadow" else "")


def _colour(place: int) -> str:
    return f"c{(place - 1) % 10}"


def _counts(entry: Json) -> list[str]:
    return [f"{entry['decisions']:,}", f"{entry['outcomes']:,}", written(_outcome_share(entry))]


def _outcome_share(entry: Json) -> float:
    return float(entry["outcomes"] / entry["decisions"])


def _score(name: str, entry: Json) -> float | None:
    score: float | None = (entry["scores"] or {}).get(name)
    return score


def _versions(entries: list[Json], figures: list[str]) -> Table:
    lines = [
        [_title(own), *_counts(own), *(written(_score(name, own), FIGURES[name][1]) for name in figures)]
        for own in entries
    ]
    several = sum(own["role"] == "served" and bool(own["scores"]) for own in entries) > 1
    notes = ["Each served version had cases of its own, so their scores may differ for that reason alone."]
    head = ["version", "decisions", "outcomes", "with an outcome", *(FIGURES[name][0] for name in figures)]
    return Table(head, lines, notes if several else ())


def _answers(served: list[Json]) -> Table:
    lines = [
        [f"{_title(entry)} {visible(own['answer'])}", *_counts(own)]
        for entry in served
        for own in sorted(entry["answers"], key=lambda own: -own["decisions"])[:_MAX_ANSWERS]
    ]
    cut = any(len(entry["answers"]) > _MAX_ANSWERS for entry in served)
    notes = [f"Only each version's {_MAX_ANSWERS} commonest answers are shown."] if cut else []
    return Table(["served answer", "decisions", "outcomes", "with an outcome"], lines, notes)


def _compared(comparison: Json) -> Table:
    lines = []
    for name, score in comparison["scores"].items():
        title, form = FIGURES[name]
        interval = " to ".join(written(end, form) for end in score["interval"] or [None])
        figures = (written(score[key], form) for key in ("served", "shadow", "difference"))
        lines.append([title, *figures, interval, _VERDICTS[score["better"]]])
    versions = f"@{comparison['served']}", f"@{comparison['shadow']} shadow"
    return Table(["score", *versions, "change", "95% interval", "better"], lines)


def _drift(entries: list[Json]) -> list[DriftLine]:
    return [
        DriftLine(name, [entry["drift"].get(name) for entry in entries], word)
        for name, word in shifts(entries).items()
    ]


def _timelines(report: Json, figures: list[str]) -> Iterator[Timeline]:
    periods, length = report["periods"], report["period"]
    calendar, series = Calendar([own["start"] for own in periods], length), partial(_series, periods)
    volume = series(lambda entry: entry["decisions"], role="served")
    yield calendar.bars("Volume", f"Decisions per {length}, by the version that answered.", volume)
    if answers := _answer_shares(periods):
        yield calendar.lines("Answers", "Each answer's share of the served decisions.", answers, _percent)
    if drift := series(lambda entry: max(entry["drift"].values(), default=None), note=_most_moved):
        note = f"The largest PSI of any input. A {length} with few decisions reads high by chance."
        yield calendar.lines("Drift", note, drift, "{:.2f}".format, (0, LARGE_SHIFT))
    if any(entry["outcomes"] for entry in report["versions"]):
        note = "The share of decisions with an outcome, by when they were made."
        yield calendar.lines("Outcomes", note, series(_outcome_share, role="served"), _percent)
    for name in figures[:1]:
        title, form = FIGURES[name]
        if scores := series(partial(_score, name), note=lambda entry: f"on {entry['outcomes']:,} outcomes"):
            note = "On the decisions with an outcome."
            yield calendar.lines(title[0].upper() + title[1:], note, scores, partial(written, form=form), ())
    if agreement := series(lambda entry: entry["agreement"], role="shadow"):
        note = "The share of the shadow's predictions that equal the served ones."
        yield calendar.lines("Shadow's agreement", note, agreement, _percent, (1,))


def _series(
    periods: list[Json],
    measure: Callable[[Json], float | None],
    *,
    role: str | None = None,
    note: Callable[[Json], str] = lambda _: "",
) -> list[Series]:
    """One for each version in each role, if it was measured."""
    found: dict[str, Series] = {}
    for period in periods:
        for entry in period["versions"]:
            if role in (None, entry["role"]) and (value := measure(entry)) is not None:
                style = f"{_colour(entry['version'])} {entry['role']}"
                own = found.setdefault(_title(entry), Series(_title(entry), style, {}, {}))
                own.values[period["start"]], own.notes[period["start"]] = value, note(entry)
    return list(found.values())


def _answer_shares(periods: list[Json]) -> list[Series]:
    counts = {period["start"]: Counter[str]() for period in periods}
    for period in periods:
        for entry in period["versions"]:
            if entry["role"] == "served":
                counts[period["start"]].update({own["answer"]: own["decisions"] for own in entry["answers"]})
    commonest = sum(counts.values(), Counter[str]()).most_common(_MAX_ANSWERS)
    return [
        Series(
            visible(answer),
            _colour(place),
            {start: own[answer] / own.total() for start, own in counts.items() if own},
            {},
        )
        for place, answer in enumerate(sorted(dict(commonest)), 1)
    ]


def _most_moved(entry: Json) -> str:
    return f"for {visible(next(iter(entry['drift'])))}"


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
