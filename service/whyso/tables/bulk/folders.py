"""Answers a folder of Parquet files, each into a file of the same name in another folder."""

from dataclasses import replace
from pathlib import Path

from whyso.errors import InvalidInput
from whyso.execution.parallel import run_all
from whyso.tables.bulk.prediction import Request, predict_file
from whyso.tables.readers.formats import format_of


def predict_folder(request: Request, folder: Path, output: Path) -> int:
    """Returns the number of rows. Each output file appears whole or not at all."""
    if output.resolve().is_relative_to(folder.resolve()):
        raise InvalidInput("--output lies inside the input folder, where a later run would read it.")
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    tasks = [(request, folder, output, name) for name in names if _holds_rows(name)]
    if not tasks:
        raise InvalidInput(f"There are no Parquet files in {folder}.")
    rows = 0
    for count, notes in run_all(predict_part, tasks, "Scoring files"):
        rows += count
        for note in notes:
            request.reading.tell(note)
    return rows


def predict_part(request: Request, folder: Path, output: Path, name: Path) -> tuple[int, list[str]]:
    """One file's number of rows and its notices, which are returned since it may run on another machine."""
    notes: list[str] = []
    reading = replace(request.reading, tell=notes.append)
    destination = output / (name.with_suffix(".jsonl") if request.layout == "jsonl" else name)
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        rows = predict_file(replace(request, reading=reading), str(folder / name), destination)
    except InvalidInput as refusal:
        raise InvalidInput(f"{name}: {refusal}") from None
    return rows, [f"{name}: {note}" for note in notes]


def _holds_rows(name: Path) -> bool:
    # Spark and its kin keep their bookkeeping under names that start with _ or a dot.
    return format_of(name) == "parquet" and not any(part.startswith(("_", ".")) for part in name.parts)
