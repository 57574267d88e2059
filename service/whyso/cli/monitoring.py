"""The monitoring report as text: were the answers right, is the challenger better, have the inputs moved?"""

from collections.abc import Iterator, Sequence

from whyso.errors import listed
from whyso.evaluation.report.tables import span
from whyso.monitoring.drift import shifts
from whyso.pages.tables import FIGURES, Table, written
from whyso.schema import Json
from whyso.text import aligned, counted, quoted

_MAX_LINES = 10
_FEW_DECISIONS = 100
_MAIN_FIGURES = ("auc", "log_loss", "accuracy", "rmse", "mae")


def monitoring_text(report: Json) -> str:
    warnings = "\n".join(map(_warning, report["warnings"]))
    if not report["versions"]:
        return warnings
    parts = (_versions, _scores, _comparisons, _drift, _periods)
    return "\n\n".join(filter(None, [*(text for part in parts for text in part(report)), warnings]))


def _warning(warning: Json) -> str:
    examples = f" For example: {listed(warning['examples'])}." if "examples" in warning else ""
    return f"Warning: {warning['message']}{examples}"


def _title(entry: Json) -> str:
    return f"@{entry['version']}" + (" shadow" if entry["role"] == "shadow" else "")


def _versions(report: Json) -> Iterator[str]:
    lines = []
    for entry in report["versions"]:
        lines.append([_title(entry), *_counts(entry)])
        if entry["role"] == "served" and len(entry["answers"]) <= _MAX_LINES:
            lines += [[f"  {quoted(own['answer'])}", *_counts(own)] for own in entry["answers"]]
    since = f" since {report['since'].removesuffix('T00:00:00Z')}" if report["since"] else ""
    yield Table([report["model"] + since, "decisions", "outcomes", "share"], lines).text()


def _counts(entry: Json) -> list[str]:
    return [
        f"{entry['decisions']:,}",
        f"{entry['outcomes']:,}",
        written(entry["outcomes"] / entry["decisions"]),
    ]


def _scores(report: Json) -> Iterator[str]:
    if not any(entry["outcomes"] for entry in report["versions"]):
        yield "No outcomes are known, so there are no scores. Post them to the server, or give --outcomes."
    scored = [entry for entry in report["versions"] if entry["scores"]]
    for entry in scored:
        scores, lines = entry["scores"], []
        for name, (title, form) in FIGURES.items():
            if scores.get(name) is not None:
                lines.append([title, written(scores[name], form), span(scores["intervals"].get(name), form)])
        lines += _rates(scores)
        head = f"Scores of {_title(entry)} on {counted(scores['rows'], 'outcome')}"
        yield Table([head, "value", "95% interval"], lines).text()
    if sum(entry["role"] == "served" for entry in scored) > 1:
        yield "Each served version had cases of its own, so their scores may differ for that reason alone."


def _rates(scores: Json) -> Iterator[list[str]]:
    """Of the positive class: expected, found, and for a policy found by answer."""
    if not (positive := scores.get("positive")):
        return
    if deciles := scores["deciles"]:
        expected = sum(own["rows"] * own["predicted"] for own in deciles) / scores["rows"]
        yield [f"predicted {quoted(positive)}", written(expected), ""]
    yield [f"truly {quoted(positive)}", written(scores["base_rate"]), ""]
    for own in scores.get("outcomes", ()):
        yield [f"  of those answered {quoted(own['outcome'])}", written(own["observed"]), ""]


def _comparisons(report: Json) -> Iterator[str]:
    for own in report["comparisons"]:
        served, shadow = f"@{own['served']}", f"@{own['shadow']}"
        text = [
            f"The shadow {shadow} agrees with {served} on {written(own['agreement'])} "
            f"of {counted(own['decisions'], 'decision')}."
        ]
        if own["scores"]:
            lines = [_compared(name, score) for name, score in own["scores"].items()]
            head = f"On the same {counted(own['outcomes'], 'outcome')}"
            text += [Table([head, served, shadow, "change", "95% interval"], lines).text(), _verdict(own)]
        yield "\n".join(text)


def _compared(name: str, score: Json) -> list[str]:
    title, form = FIGURES[name]
    figures = (written(score[key], form) for key in ("served", "shadow", "difference"))
    return [title, *figures, span(score["interval"], form)]


def _verdict(comparison: Json) -> str:
    findings = []
    for winner, word in ("shadow", "better"), ("served", "worse"):
        if names := [
            FIGURES[name][0] for name, own in comparison["scores"].items() if own["better"] == winner
        ]:
            findings.append(f"{word} in {' and '.join(names)}")
    return f"The shadow is {', but '.join(findings)}." if findings else "Neither is clearly better."


def _drift(report: Json) -> Iterator[str]:
    entries = [entry for entry in report["versions"] if entry["drift"]]
    words = shifts(entries)
    ranked = list(words)
    lines = [
        [
            quoted(name),
            *(written(entry["drift"].get(name), ".3f") for entry in entries),
            words[name],
        ]
        for name in ranked[:_MAX_LINES]
    ]
    if lines:
        moved = any(warning["code"] == "drift" for warning in report["warnings"])
        verdict = "" if moved else "\nNo input that a version reads has moved clearly."
        if min(entry["decisions"] for entry in entries) < _FEW_DECISIONS:
            verdict += "\nA few dozen decisions give high values by chance."
        head = ["Drift from training, as PSI", *map(_title, entries), "shift"]
        rest = f"\nAnd {len(ranked) - _MAX_LINES:,} more; --json lists them all." * (len(ranked) > _MAX_LINES)
        yield aligned([head, *lines], "<" + ">" * len(entries) + "<") + rest + verdict


def _periods(report: Json) -> Iterator[str]:
    if len(report["periods"]) < 2:
        return
    known = [entry["scores"] for entry in report["versions"] if entry["scores"]]
    names = [name for name in _MAIN_FIGURES if any(scores[name] is not None for scores in known)]
    head = [f"By {report['period']}", "", "decisions", "outcomes", *(FIGURES[name][0] for name in names)]
    lines = [
        [period["start"], *_period_line(entry, names)]
        for period in report["periods"]
        for entry in period["versions"]
    ]
    yield aligned([[*head, "largest PSI"], *lines], "<<" + ">" * (len(head) - 2) + "<")


def _period_line(entry: Json, names: Sequence[str]) -> list[str]:
    scores = (written((entry["scores"] or {}).get(name), FIGURES[name][1]) for name in names)
    largest = next((f"{index:.3f} {quoted(name)}" for name, index in entry["drift"].items()), "-")
    return [_title(entry), *_counts(entry)[:2], *scores, largest]
