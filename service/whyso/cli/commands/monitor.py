"""whyso monitor"""

from pathlib import Path

import click

from whyso.cli.common import json_option, print_json
from whyso.cli.models import models_option
from whyso.cli.monitoring import monitoring_text
from whyso.cli.table_options import TABLE, positive_option, table_options
from whyso.errors import InvalidInput
from whyso.evaluation.production.matching import OutcomeTable
from whyso.evaluation.production.report import monitor
from whyso.monitoring.reports import parse_since
from whyso.store.repository.location import open_directory
from whyso.store.repository.reference import checked_name
from whyso.tables.read_options import ReadOptions


@click.command("monitor")
@click.argument("name")
@click.argument("log", type=click.Path(path_type=Path))
@click.option("--outcomes", metavar="TABLE", type=TABLE, help="True labels, beside any that were posted.")
@click.option("--since", metavar="DATE", help="Only decisions from this day or time on, in ISO 8601 and UTC.")
@click.option("--id", "id_column", metavar="COL", help="The outcomes' ids.  [default: decision_id, or id]")
@click.option("--target", metavar="COL", help="The outcomes' labels.  [default: label, or as in training]")
@positive_option
@table_options
@json_option
@models_option
def command(
    *,
    name: str,
    log: Path,
    outcomes: str | None,
    since: str | None,
    id_column: str | None,
    target: str | None,
    positive: str | None,
    reading: ReadOptions,
    as_json: bool,
    models: str,
) -> None:
    """Report how a model's versions do in production: their drift, their scores, and any shadow's.

    LOG is a decision log, or a folder that holds those of several servers.
    """
    if (id_column or target) and not outcomes:
        raise InvalidInput("--id and --target name columns of the table that --outcomes gives.")
    report = monitor(
        open_directory(models),
        checked_name(name),
        log,
        outcomes=OutcomeTable(outcomes, reading, id_column, target) if outcomes else None,
        since=None if since is None else parse_since(since),
        positive=positive,
    )
    if as_json:
        print_json(report)
    else:
        click.echo(monitoring_text(report))
