"""`whyso diff` on a table, where true labels show which model is the better."""

from collections.abc import Sequence

from whyso.cli.common import notice
from whyso.errors import InvalidInput, shown
from whyso.evaluation.gathering import labels_of
from whyso.evaluation.paired import PairedScores
from whyso.evaluation.report.tables import span
from whyso.monitoring.diff import Diff
from whyso.pages.tables import FIGURES, Table, written
from whyso.schema import Json, Unseen
from whyso.store.repository.stored_model import StoredModel
from whyso.tables.bulk.diff_samples import table_samples
from whyso.tables.read_options import ReadOptions
from whyso.text import counted, quoted


def diff_table(
    diff: Diff,
    pair: Sequence[StoredModel],
    source: str,
    reading: ReadOptions,
    unseen: Unseen,
    target: str | None,
    positive: str | None,
    adverse: str | None,
) -> Json:
    """Adds the table to the diff, and returns the scores. Labels that nobody asked for never stop it."""
    old, new = (stored.model for stored in pair)
    column = target or labels_of(old).name or labels_of(new).name or ""
    paired = PairedScores(old, new, column, positive, adverse)
    for sample in table_samples(source, pair, reading, unseen):
        diff.add(sample)
        paired.add(sample)
    try:
        scores = paired.report(notice)
    except InvalidInput as problem:
        if target or positive or adverse:
            raise
        notice(f"The scores are not compared. {problem}")
        return {}
    if not scores and (target or positive or adverse):
        where = f" in a column {shown(column)}" if column else ""
        raise InvalidInput(f"The table has no true labels{where}; name their column with --target.")
    return scores


def scores_text(report: Json) -> str:
    lines, parts = [], []
    for name, own in report.get("scores", {}).items():
        title, form = FIGURES[name]
        figures = (written(own[key], form) for key in ("old", "new", "difference"))
        lines.append([title, *figures, span(own["interval"], form)])
    if lines:
        head = [f"On {counted(report['labelled'], 'labelled row')}", "old", "new", "change", "95% interval"]
        parts.append(Table(head, lines).text())
    for key, way, when in ("swapped_in", "in", "no longer"), ("swapped_out", "out", "newly"):
        if swap := report.get(key):
            rate = f", {written(swap['observed'])} truly {quoted(report['positive'])}" if swap["rows"] else ""
            parts.append(
                f"Swapped {way} ({when} {quoted(swap['adverse'])}): {counted(swap['rows'], 'row')}{rate}."
            )
    return "\n".join(parts)
