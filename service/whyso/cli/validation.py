"""What the commands that validate a model share: the report, and the figures as text."""

from pathlib import Path

from whyso.cli.common import notice, notices
from whyso.cli.scores import class_table
from whyso.evaluation.holdout import ScoredTable
from whyso.evaluation.report import tables
from whyso.evaluation.report.page import Report
from whyso.evaluation.validation import Validation, focus_on
from whyso.store.repository.stored_model import StoredModel
from whyso.text import counted, quoted, share_text


def write_report(report: Report, path: Path) -> None:
    report.save(path)
    notice(f"Wrote {path}.")


def write_training_report(
    path: Path, stored: StoredModel, table: ScoredTable, source: str, folds: int
) -> None:
    focus = focus_on(table.rows, stored.model.schema.target, None, None, lambda _: None)
    # Of the table of columns only the heading is kept, and nothing of where the model was saved.
    remarks = [own.partition("\n")[0] for own in notices() if stored.label not in own]
    write_report(Report(stored, Validation(table.rows, focus), table.inputs, source, remarks, folds), path)


def validation_text(label: str, validation: Validation) -> str:
    heading = f"{label} ({counted(len(validation.rows), 'row')})"
    if validation.positive is not None and validation.base_rate is not None:
        heading += f": base rate {share_text(validation.base_rate)} {quoted(validation.positive)}"
    parts = [
        validation.outcomes and tables.outcomes_table(validation).text(),
        validation.figures and tables.scores_table(validation).text(),
        validation.scores.classes and class_table(validation.scores),
        validation.deciles and tables.deciles_table(validation).text(),
        *(tables.groups_table(validation, column).text() for column in validation.groups),
    ]
    return "\n\n".join(map(str, filter(None, [heading, *parts])))
