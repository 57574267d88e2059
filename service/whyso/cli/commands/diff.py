"""whyso diff"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from whyso.cli.commands.replay import unread_lines
from whyso.cli.common import json_option, notice, print_json
from whyso.cli.models import models_option, open_model
from whyso.cli.table_options import table_options, unseen_option
from whyso.monitoring.diff import Diff, Sample
from whyso.monitoring.log_reader import LogReader, is_log
from whyso.monitoring.log_samples import log_samples
from whyso.schema import Json, Unseen
from whyso.store.repository.stored_model import StoredModel
from whyso.tables.read_options import ReadOptions
from whyso.text import aligned, counted, quoted

_MAX_LINES = 20
# The customary readings of a population stability index.
_SHIFTS = {0.25: "large", 0.1: "moderate", 0.0: ""}


@click.command("diff")
@click.argument("model_a")
@click.argument("model_b")
@click.argument("data", type=click.Path(exists=True, allow_dash=True))
@unseen_option
@table_options
@json_option
@models_option
def command(
    model_a: str, model_b: str, data: str, unseen: Unseen, reading: ReadOptions, as_json: bool, models: str
) -> None:
    """Show which answers would change from MODEL_A to MODEL_B, and how far the features have drifted.

    DATA is a table, a decision log, or one of its files. Logged records keep their own unseen setting.
    """
    pair = open_model(model_a, models), open_model(model_b, models)
    diff = Diff(*pair)
    for sample in _samples(data, pair, reading, unseen):
        diff.add(sample)
    if as_json:
        print_json(diff.report())
    else:
        click.echo(_text(diff.report()))


def _samples(
    data: str, pair: Sequence[StoredModel], reading: ReadOptions, unseen: Unseen
) -> Iterator[Sample]:
    if is_log(Path(data)):
        yield from log_samples(reader := LogReader(Path(data)), pair)
        for line in unread_lines(reader):
            notice(line)
    else:
        # Imported here, so that a log can be compared in the base install.
        from whyso.tables.bulk.diff_samples import table_samples

        yield from table_samples(data, pair, reading, unseen)


def _text(report: Json) -> str:
    parts = (part(report) for part in (_totals, _refusals, _groups, _drift))
    return "\n\n".join(filter(None, map("\n".join, parts)))


def _totals(report: Json) -> Iterator[str]:
    changed, records = report["changed"], report["records"]
    share = f" ({changed / records:.1%})" if records else ""
    pair = f"{quoted(report['old'])} to {quoted(report['new'])}"
    yield f"From {pair}, {changed:,} of {counted(records, 'answer')} would change{share}."
    if changes := report["changes"]:
        yield aligned([["", f"{change['count']:,}", _move(change)] for change in changes[:_MAX_LINES]], "<><")
        yield from _rest(changes)


def _refusals(report: Json) -> Iterator[str]:
    for refusal in report["refused"]:
        yield (
            f"{quoted(refusal['model'])} refuses {counted(refusal['count'], 'more record')}, "
            f"such as {refusal['record']}: {refusal['message']}"
        )
    for message in report["breaks"]:
        yield f"For today's callers, {message}."


def _groups(report: Json) -> Iterator[str]:
    for group in report["groups"][:_MAX_LINES]:
        example = group["example"]
        yield f"{counted(group['count'], 'record')}, {_move(group)}; the first is {example['record']}"
        yield f"  old: {example['old_reason']}"
        yield f"  new: {example['new_reason']}"
    yield from _rest(report["groups"])


def _drift(report: Json) -> Iterator[str]:
    if not report["drift"]:
        return
    lines = [["feature", "old", "new", "shift"]]
    for entry in report["drift"][:_MAX_LINES]:
        indexes = entry["old_psi"], entry["new_psi"]
        shift = next(word for least, word in _SHIFTS.items() if max(index or 0 for index in indexes) >= least)
        lines.append([quoted(entry["feature"]), *("-" if i is None else f"{i:.3f}" for i in indexes), shift])
    yield "Drift from each model's training data, as population stability index:"
    yield aligned(lines, "<>><")
    yield from _rest(report["drift"])


def _move(change: Json) -> str:
    return change["to"] if change["from"] is None else f"{quoted(change['from'])} -> {quoted(change['to'])}"


def _rest(entries: Sequence[Json]) -> Iterator[str]:
    if len(entries) > _MAX_LINES:
        yield f"And {len(entries) - _MAX_LINES:,} more; --json lists them all."
