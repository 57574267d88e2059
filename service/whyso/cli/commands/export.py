"""whyso export"""

import sys
from pathlib import Path

import click

from whyso.cli.models import models_option, open_model
from whyso.errors import InvalidInput
from whyso.export.formats import LANGUAGES, export
from whyso.export.sql_syntax import DIALECTS
from whyso.store.atomic import atomic_file


@click.command("export")
@click.argument("reference", metavar="MODEL")
@click.option("--format", "language", type=click.Choice(LANGUAGES), default="rules", show_default=True)
@click.option(
    "--dialect",
    type=click.Choice(list(DIALECTS), case_sensitive=False),
    help="The database that runs the SQL. By default it suits both SQLite and DuckDB.",
)
@click.option(
    "--table", metavar="NAME", default="records", show_default=True, help="The table that the SQL reads."
)
@click.option("--prefix", default="", help="Put this before the names of the columns that SQL or PMML adds.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@models_option
def command(
    reference: str,
    language: str,
    dialect: str | None,
    table: str,
    prefix: str,
    output: Path | None,
    models: str,
) -> None:
    """Write a model as rules, SQL or PMML.

    Trees and rule lists take every format, scorecards SQL and PMML, and linear models SQL. A policy takes
    rules, and SQL if its models do.
    """
    if dialect and language != "sql":
        raise click.UsageError("--dialect needs --format sql.")
    stored = open_model(reference, models)
    text = export(stored.model, stored.label, language, table, prefix, dialect or "sqlite")
    # As bytes, so that no locale or platform changes a character inside a quoted value.
    content = f"{text}\n".encode()
    if output:
        with atomic_file(output) as file:
            file.write(content)
    elif sys.stdout.isatty() and not text.replace("\n", "").isprintable():
        raise InvalidInput("A name or value holds characters that a terminal cannot show; use --output.")
    else:
        click.echo(content, nl=False)
