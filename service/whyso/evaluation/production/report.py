"""Puts the monitoring report together. docs/monitoring.md describes it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import orjson

from whyso.errors import InvalidInput
from whyso.evaluation.production.engine import scratch_database
from whyso.evaluation.production.matching import OutcomeTable, load_outcomes, match_outcomes
from whyso.evaluation.production.scoring import Scored, compared, score_answers
from whyso.evaluation.production.staging import StagedLog
from whyso.evaluation.production.versions import Versions
from whyso.evaluation.production.warnings import Warnings, drift_text, uneven_text
from whyso.monitoring.drift import Drift
from whyso.monitoring.log_files import LogFiles
from whyso.monitoring.reports import empty_report
from whyso.schema import Json
from whyso.store.repository.directory import ModelDirectory
from whyso.text import counted

# The longest log that each length of period is used for.
_PERIODS = {"day": timedelta(days=31), "week": timedelta(weeks=26), "month": timedelta.max}


class _Count(NamedTuple):
    """Of alike decisions. `answer` is None for a number, and `served` is the version that answered."""

    period: date
    answer: str | None
    served: int
    decisions: int
    outcomes: int
    agreeing: int


@dataclass(eq=False)
class _Line:
    """One version in one role. `stored` says whether the file that decided is at hand."""

    role: str
    version: int
    stored: bool
    counts: list[_Count] = field(default_factory=list)
    drifts: dict[date, Drift] = field(default_factory=dict)
    scored: Scored | None = None

    @property
    def periods(self) -> set[date]:
        return {count.period for count in self.counts}

    def entry(self, period: date | None = None) -> Json:
        counts = [count for count in self.counts if period in (None, count.period)]
        drifts = [drift for own, drift in self.drifts.items() if period in (None, own)]
        indexes = Drift.pooled(drifts).indexes() if drifts else {}
        entry = {"version": self.version, "role": self.role, **_totals(counts)}
        if self.role == "served":
            del entry["agreement"]
        return entry | {
            "drift": dict(sorted(indexes.items(), key=lambda item: -item[1])),
            "answers": _by_answer(counts),
            "scores": self.scored.scores(period) if self.scored else None,
        }


def monitor(
    directory: ModelDirectory,
    name: str,
    path: Path,
    *,
    outcomes: OutcomeTable | None = None,
    since: datetime | None = None,
    positive: str | None = None,
) -> Json:
    report, warnings = empty_report(name, since), Warnings()
    files, versions = LogFiles(path).require_decisions(), Versions(directory, name)
    if files.passed_over:
        warnings.add("unread_files", files.passed_over_text())
    with scratch_database(versions.width) as database:
        log = StagedLog(database, files, versions, since, warnings)
        load_outcomes(log, outcomes)
        log.load_answers()
        match_outcomes(log)
        if not log.count("served"):
            directory.check_exists(name)
            return report | {"warnings": report["warnings"] + warnings}
        ((span,),) = database.sql("SELECT max(time) - min(time) FROM served").fetchall()
        length = next(length for length, longest in _PERIODS.items() if span < longest)
        lines = _counted(log, length)
        for line in lines:
            _measure(log, line, length, positive)
    periods = sorted({period for line in lines for period in line.periods})
    report |= {
        "versions": [line.entry() for line in lines],
        "comparisons": _comparisons(lines),
        "period": length,
    }
    report["periods"] = [
        {"start": own.isoformat(), "versions": [line.entry(own) for line in lines if own in line.periods]}
        for own in periods
    ]
    for line, entry in zip(lines, report["versions"], strict=True):
        _warn(log, line, entry)
    return report | {"warnings": warnings}


def _period(length: str) -> str:
    return f"date_trunc('{length}', time)::DATE AS period"


def _counted(log: StagedLog, length: str) -> list[_Line]:
    sources = [("served", "SELECT *, version AS served_version, true AS agrees FROM served")]
    for span in log.shadow_spans:
        pairs = f"(FROM shadow WHERE {span}) AS own JOIN (FROM served WHERE {span}) AS other USING (id)"
        theirs = "other.version AS served_version, own.prediction = other.prediction AS agrees"
        sources.append(("shadow", f"SELECT own.*, {theirs} FROM {pairs}"))
    label = """CASE WHEN starts_with(prediction, '"') THEN prediction END"""
    lines: dict[tuple[str, int, bool], _Line] = {}
    for role, source in sources:
        counts = log.database.sql(f"""
            SELECT version, stored, {_period(length)}, {label}, served_version,
                count(*), count(labels.id), count(*) FILTER (agrees)
            FROM ({source}) LEFT JOIN labels USING (id) GROUP BY ALL ORDER BY ALL
        """)
        for version, stored, period, answer, *rest in counts.fetchall():
            line = lines.setdefault((role, version, stored), _Line(role, version, stored))
            line.counts.append(_Count(period, answer and orjson.loads(answer), *rest))
    paired = sum(count.decisions for line in lines.values() if line.role == "shadow" for count in line.counts)
    if lone := log.count("shadow") - paired:
        message = f"Left out, as the log lacks the served decision: {counted(lone, 'shadow answer')}."
        log.warnings.add("unpaired_shadows", message)
    return [line for _, line in sorted(lines.items())]


def _measure(log: StagedLog, line: _Line, length: str, positive: str | None) -> None:
    label = f"{log.versions.name}@{line.version}"
    if not line.stored:
        message = f"{label} has no drift or scores: {log.versions.obstacle(line.version)}"
        log.warnings.add("unknown_version", message)
        return
    model, own = log.versions.model(line.version), f"WHERE version = {line.version} AND stored"
    answers = f"SELECT *, {_period(length)} FROM {line.role} {own}"
    shadowed = [
        f"SELECT *, {_period(length)} FROM served "
        f"WHERE {span} AND id IN (SELECT id FROM shadow {own} AND {span})"
        for span in log.shadow_spans
    ]
    records = shadowed if line.role == "shadow" else [answers]
    line.drifts = log.records.drifts(log.database, model, records)
    if any(count.outcomes for count in line.counts):
        try:
            line.scored = score_answers(
                log,
                model,
                answers,
                positive,
                lambda own: log.warnings.add("unknown_labels", f"{label}: {own}"),
            )
        except InvalidInput as refusal:
            log.warnings.add("no_scores", f"{label} has no scores. {refusal}")


def _totals(counts: list[_Count]) -> Json:
    decisions = sum(count.decisions for count in counts)
    return {
        "decisions": decisions,
        "agreement": sum(count.agreeing for count in counts) / decisions,
        "outcomes": sum(count.outcomes for count in counts),
    }


def _by_answer(counts: Iterable[_Count]) -> list[Json]:
    decisions, outcomes = Counter[str](), Counter[str]()
    for count in counts:
        if count.answer is not None:
            decisions[count.answer] += count.decisions
            outcomes[count.answer] += count.outcomes
    return [
        {"answer": own, "decisions": total, "outcomes": outcomes[own], "outcome_share": outcomes[own] / total}
        for own, total in sorted(decisions.items())
    ]


def _comparisons(lines: list[_Line]) -> list[Json]:
    served = {line.version: line.scored for line in lines if line.role == "served"}
    comparisons = []
    for line in (line for line in lines if line.role == "shadow"):
        by_served = defaultdict(list)
        for count in line.counts:
            by_served[count.served].append(count)
        for version, counts in sorted(by_served.items()):
            scores = compared(other, line.scored) if (other := served[version]) and line.scored else {}
            comparisons.append(
                {"served": version, "shadow": line.version, **_totals(counts), "scores": scores}
            )
    return comparisons


def _warn(log: StagedLog, line: _Line, entry: Json) -> None:
    label = f"{log.versions.name}@{line.version}"
    if line.stored:
        model, last = log.versions.model(line.version), max(line.periods)
        if moved := drift_text(model, entry):
            log.warnings.add("drift", f"Inputs of {label} have moved since its training: {moved}.")
        elif len(line.periods) > 1 and (moved := drift_text(model, line.entry(last))):
            log.warnings.add("drift", f"Inputs of {label} have moved lately, from {last} on: {moved}.")
    if line.role == "served" and entry["answers"] and (uneven := uneven_text(entry["answers"])):
        log.warnings.add(
            "uneven_outcomes",
            f"For {label}, outcomes are known for {uneven}. Scores and comparisons hold only for cases like "
            "those with outcomes, not for all callers.",
        )
