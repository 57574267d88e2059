"""whyso predict"""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click

from whyso.cli.common import notice
from whyso.cli.models import models_option, open_model
from whyso.cli.progress import showing_progress
from whyso.cli.table_options import table_options, unseen_option
from whyso.cli.training_options import scheduler_option
from whyso.errors import InvalidInput
from whyso.inference import DecisionOptions
from whyso.inference.options import CounterfactualOptions
from whyso.schema import Unseen
from whyso.tables.bulk.prediction import LAYOUTS, BulkRequest, predict_file, predict_folder
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.formats import format_of
from whyso.text import counted


@click.command("predict")
@click.argument("reference", metavar="MODEL")
@click.argument("data", type=click.Path(exists=True, allow_dash=True))
@click.option(
    "--output",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="A .csv, .xlsx, .jsonl or .parquet file; for a folder, a folder.  [default: standard output]",
)
@click.option("--explain", is_flag=True, help="Add the evidence for each answer.")
@click.option("--minimal", is_flag=True, help="Add a sufficient reason: conditions that force the answer.")
@click.option("--counterfactual", is_flag=True, help="Add the smallest change that gives another answer.")
@click.option("--to", metavar="CLASS", help="The answer that the counterfactual should give.")
@click.option(
    "--fixed", "unchanged", metavar="COL", multiple=True, help="A column it may not change. May repeat."
)
@click.option("--warnings", is_flag=True, help="Add each row's warnings as a column.")
@click.option("--prefix", metavar="TEXT", default="", help="Put this before the new columns' names.")
@unseen_option
@table_options
@scheduler_option
@click.option("--json", "as_json", is_flag=True, help="Write one result object to a line.")
@models_option
def command(
    *,
    reference: str,
    data: str,
    output: Path | None,
    explain: bool,
    minimal: bool,
    counterfactual: bool,
    to: str | None,
    unchanged: tuple[str, ...],
    warnings: bool,
    prefix: str,
    unseen: Unseen,
    reading: ReadOptions,
    as_json: bool,
    models: str,
) -> None:
    """Answer every row of a table, with reasons.

    DATA is a table, - for standard input, or a folder of Parquet files. The output has the table's own
    columns, then prediction, p_CLASS for each class, and reason. A scorecard adds score, and a model with
    reason codes adds reason_code_1 to reason_code_4.
    """
    change = CounterfactualOptions(to, unchanged) if counterfactual or to is not None or unchanged else None
    options = DecisionOptions(unseen, explain, minimal, change)
    request = BulkRequest(open_model(reference, models).model, reading, options, prefix, warnings=warnings)
    if output and output.resolve() == Path(data).resolve():
        raise InvalidInput("--output is the input itself; give it another name.")
    # Bars would tangle with rows that go to the same terminal.
    with nullcontext() if output is None and sys.stdout.isatty() else showing_progress():
        if not Path(data).is_dir():
            rows = predict_file(_laid_out(request, output, as_json), data, output)
        elif output:
            # A cluster's workers have other working directories.
            places = Path(data).absolute(), output.absolute()
            rows = predict_folder(replace(request, layout="jsonl" if as_json else "parquet"), *places)
        else:
            raise InvalidInput("A folder's answers go to another folder; name it with --output.")
    if output:
        notice(f"Wrote {counted(rows, 'row')} to {output}.")


def _laid_out(request: BulkRequest, output: Path | None, as_json: bool) -> BulkRequest:
    kind = "jsonl" if as_json else format_of(output or "")
    if kind == "excel" and output and output.suffix.lower() == ".xlsx":
        kind = "xlsx"
    if kind in LAYOUTS:
        return replace(request, layout=kind)
    raise InvalidInput(
        f"Answers are written as .csv, .xlsx, .jsonl or .parquet, not as {Path(output or '').suffix}."
    )
