"""whyso export"""

import sys
from pathlib import Path

import click

from whyso.cli.models import models_option, open_model
from whyso.errors import InvalidInput
from whyso.export.pmml import pmml_export
from whyso.export.rules import rules_export
from whyso.export.sql import sql_export
from whyso.models.rules.model import RuleList
from whyso.models.tree.model import Tree
from whyso.store.atomic import atomic_file


@click.command("export")
@click.argument("reference", metavar="MODEL")
@click.option(
    "--format", "language", type=click.Choice(["rules", "sql", "pmml"]), default="rules", show_default=True
)
@click.option(
    "--table", metavar="NAME", default="records", show_default=True, help="The table that the SQL reads."
)
@click.option("--prefix", default="", help="Put this before the names of the columns that SQL or PMML adds.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@models_option
def command(reference: str, language: str, table: str, prefix: str, output: Path | None, models: str) -> None:
    """Write a tree or rule list as rules, SQL or PMML."""
    stored = open_model(reference, models)
    model = stored.model
    if not isinstance(model, Tree | RuleList):
        raise InvalidInput(
            f"Only trees and rule lists can be exported, and {stored.label} is a {model.name} model; "
            "whyso distill learns a rule list that imitates it."
        )
    if language == "rules":
        text = rules_export(model)
    else:
        text = sql_export(model, table, prefix) if language == "sql" else pmml_export(model, prefix)
    # As bytes, so that no locale or platform changes a character inside a quoted value.
    content = f"{text}\n".encode()
    if output:
        with atomic_file(output) as file:
            file.write(content)
    elif sys.stdout.isatty() and not text.replace("\n", "").isprintable():
        raise InvalidInput("A name or value holds characters that a terminal cannot show; use --output.")
    else:
        click.echo(content, nl=False)
