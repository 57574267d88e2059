"""whyso replay"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click
import msgspec

from whyso.cli.common import json_option, notice, print_json
from whyso.cli.models import models_option
from whyso.errors import NotFound, shown
from whyso.monitoring.log_reader import LogReader
from whyso.monitoring.replay import Replayed, replay
from whyso.schema import Json
from whyso.store.repository.location import open_directory

_SHOWN_KEYS = (
    "record",
    "prediction",
    "probabilities",
    "reason",
    "score",
    "reason_codes",
    "minimal_reason",
    "counterfactual",
)


@click.command()
@click.argument("log", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--id", "wanted", metavar="ID", help="Only this decision, in full; by its id or the caller's.")
@models_option
@json_option
def command(log: Path, wanted: str | None, models: str, as_json: bool) -> None:
    """Derive logged decisions again from the stored versions, and report any that differ.

    DIR is a decision log, or one of its files. The exit status is 1 unless every decision is confirmed.
    """
    reader = LogReader(log)
    decisions = (d for d in reader if wanted is None or wanted in d.names)
    report = _report(replay(decisions, open_directory(models), explain=wanted is not None), wanted)
    if wanted is not None and not report["total"]:
        damage = f"; {len(reader.damaged):,} of its lines cannot be read" if reader.damaged else ""
        raise NotFound(f"{log} has no decision with the id {shown(wanted)}{damage}.")
    if as_json:
        unread = {"damaged_lines": reader.damaged, "torn_lines": reader.torn}
        print_json(report | unread | {"unread_files": list(map(str, reader.files.passed_over))})
    else:
        click.echo("\n".join(_lines(report)))
    for line in unread_lines(reader):
        notice(line)
    if report["same"] < report["total"] or (reader.damaged and wanted is None):
        raise SystemExit(1)


def unread_lines(reader: LogReader, most: int = 20) -> Iterator[str]:
    if reader.files.passed_over:
        yield reader.files.passed_over_text()
    for line in reader.torn:
        yield f"{line['file']}, line {line['line']} was cut short while it was written, and is skipped."
    for line in reader.damaged[:most]:
        yield f"{line['file']}, line {line['line']} is not a decision: {line['message']}."
    if len(reader.damaged) > most:
        yield f"{len(reader.damaged) - most:,} more lines are not decisions."


def _report(outcomes: Iterable[Replayed], wanted: str | None) -> Json:
    counts = {"same": 0, "different": 0}
    listed: list[Json] = []
    obstacles: dict[str, Json] = {}
    for outcome in outcomes:
        differing = outcome.differing()
        if cause := outcome.obstacle:
            first = {"message": cause, "count": 0, "first_id": outcome.decision.id}
            obstacles.setdefault(cause, first)["count"] += 1
        else:
            counts["different" if differing else "same"] += 1
        if differing or wanted is not None:
            logged = msgspec.to_builtins(outcome.decision)
            listed.append({"logged": logged, "replayed": outcome.result, "differs_in": differing})
    unchecked = sum(obstacle["count"] for obstacle in obstacles.values())
    return {
        "total": sum(counts.values()) + unchecked,
        **counts,
        "unchecked": unchecked,
        "decisions": listed,
        "obstacles": list(obstacles.values()),
    }


def _lines(report: Json) -> Iterator[str]:
    for entry in report["decisions"]:
        logged = entry["logged"]
        caller = "" if logged["caller_id"] is None else f" (the caller's {_text(logged['caller_id'])})"
        yield f"{logged['id']}{caller}, {logged['time']}, {logged['model']}@{logged['version']}"
        for key in _SHOWN_KEYS:
            if key in entry["differs_in"]:
                yield f"  {key} logged:   {_text(logged.get(key))}"
                yield f"  {key} replayed: {_text(entry['replayed'].get(key))}"
            elif key in logged:
                yield f"  {key}: {logged[key] if key == 'reason' else _text(logged[key])}"
        yield ""
    for obstacle in report["obstacles"]:
        yield f"{obstacle['count']:,} not checked, from {obstacle['first_id']} on: {obstacle['message']}"
    total, unchecked = report["total"], f", {report['unchecked']:,} not checked" * bool(report["unchecked"])
    yield (
        f"{total:,} decision{'s' * (total != 1)}: "
        f"{report['same']:,} the same, {report['different']:,} different{unchecked}."
    )


def _text(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
