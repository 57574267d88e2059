"""whyso diff"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from whyso.cli.commands.replay import unread_lines
from whyso.cli.common import json_option, notice, print_json
from whyso.cli.models import models_option, open_model
from whyso.cli.table_options import positive_option, table_options, unseen_option
from whyso.errors import InvalidInput
from whyso.monitoring.diff import Diff
from whyso.monitoring.drift import FEWEST_TO_JUDGE, shift_word
from whyso.monitoring.log_reader import LogReader, is_log
from whyso.monitoring.log_samples import log_samples
from whyso.schema import Json, Unseen
from whyso.store.repository.stored_model import StoredModel
from whyso.tables.read_options import ReadOptions
from whyso.text import aligned, counted, quoted

_MAX_LINES = 20


@click.command("diff")
@click.argument("model_a")
@click.argument("model_b")
@click.argument("data", type=click.Path(exists=True, allow_dash=True))
@click.option("--target", metavar="COL", help="The column of true labels.  [default: as in training]")
@positive_option
@click.option(
    "--adverse", metavar="ANSWER", help="The answer that swaps count.  [default: the positive class]"
)
@unseen_option
@table_options
@json_option
@models_option
def command(
    *,
    model_a: str,
    model_b: str,
    data: str,
    target: str | None,
    positive: str | None,
    adverse: str | None,
    unseen: Unseen,
    reading: ReadOptions,
    as_json: bool,
    models: str,
) -> None:
    """Show which answers would change from MODEL_A to MODEL_B, and how far the features have drifted.

    DATA is a table, a decision log, or one of its files. Logged records keep their own unseen setting.
    On a table with true labels, also compare the scores, and the rows swapped in and out.
    """
    pair = open_model(model_a, models), open_model(model_b, models)
    diff = Diff(*pair)
    if not is_log(Path(data)):
        # Imported here, so that a log can be compared in the base install.
        from whyso.cli.labelled_diff import diff_table, scores_text

        scores = diff_table(diff, pair, data, reading, unseen, target, positive, adverse)
        comparison = scores_text(scores)
    elif target or positive or adverse:
        raise InvalidInput("--target, --positive and --adverse need a table; a log holds no true labels.")
    else:
        scores, comparison = {}, ""
        _diff_log(diff, pair, Path(data))
    if as_json:
        print_json(diff.report() | scores)
    else:
        click.echo(_text(diff.report(), comparison))


def _diff_log(diff: Diff, pair: Sequence[StoredModel], log: Path) -> None:
    for sample in log_samples(reader := LogReader(log), pair):
        diff.add(sample)
    for line in unread_lines(reader):
        notice(line)


def _text(report: Json, comparison: str) -> str:
    totals, *details = ("\n".join(part(report)) for part in (_totals, _refusals, _groups, _drift))
    return "\n\n".join(filter(None, [totals, comparison, *details]))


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
        shift = shift_word(max(index or 0 for index in indexes))
        lines.append([quoted(entry["feature"]), *("-" if i is None else f"{i:.3f}" for i in indexes), shift])
    yield "Drift from each model's training data, as population stability index:"
    yield aligned(lines, "<>><")
    yield from _rest(report["drift"])
    if 0 < report["records"] < FEWEST_TO_JUDGE:
        yield f"With fewer than {FEWEST_TO_JUDGE} records, a high index may be chance."


def _move(change: Json) -> str:
    return change["to"] if change["from"] is None else f"{quoted(change['from'])} -> {quoted(change['to'])}"


def _rest(entries: Sequence[Json]) -> Iterator[str]:
    if len(entries) > _MAX_LINES:
        yield f"And {len(entries) - _MAX_LINES:,} more; --json lists them all."
