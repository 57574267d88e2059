"""Answers every row of a table, a chunk at a time."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from whyso.errors import InvalidInput, shown
from whyso.execution.parallel import run_all
from whyso.execution.progress import tracked
from whyso.inference import DecisionOptions, Decisions, Pipeline
from whyso.models.base import REASON_CODE_COLUMNS, Model
from whyso.schema import NotGiven
from whyso.store.atomic import atomic_file
from whyso.tables.bulk.binding import Binding, open_for
from whyso.tables.bulk.csv_output import write_header, write_rows
from whyso.tables.bulk.folder import json_lines_name, parquet_files, partition_of
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Chunk

# Result objects are large, so fewer of them are held at once than of plain answers.
_RESULTS_AT_ONCE = 1_000
_PROBABILITIES_AT_ONCE = 200_000
_SPARE_PREFIX = "whyso_"
_DEFAULTS = DecisionOptions(NotGiven.MISSING)


@dataclass(frozen=True)
class BulkRequest:
    """All that scoring a file takes but its name. It can be pickled, and so sent to another machine."""

    model: Model
    reading: ReadOptions = field(default_factory=ReadOptions)
    options: DecisionOptions = _DEFAULTS
    prefix: str = ""
    layout: str = "csv"
    warnings: bool = False

    @property
    def details(self) -> list[str]:
        """The keys of a result that become columns of JSON."""
        asked = self.options.explain, self.options.minimal, self.options.counterfactual
        keys = "explanation", "minimal_reason", "counterfactual"
        return [key for key, wanted in zip(keys, asked, strict=True) if wanted]


def predict_file(request: BulkRequest, source: str, output: Path | None) -> int:
    """Writes the answers, to standard output if there is no `output`, and returns the number of rows."""
    # As over HTTP, a search comes with the explanation.
    pipeline = Pipeline(request.model, request.options._replace(explain=bool(request.details)))
    with open_for(pipeline, source, request.reading) as binding, _opened(output) as file:
        return sum(LAYOUTS[request.layout](request, binding, file))


def _opened(output: Path | None) -> AbstractContextManager[BinaryIO]:
    if output is None:
        return nullcontext(sys.stdout.buffer)
    # A pipe or a device cannot be replaced by a finished file.
    return output.open("wb") if output.exists() and not output.is_file() else atomic_file(output.resolve())


def _write_json_lines(request: BulkRequest, binding: Binding, file: BinaryIO) -> Iterator[int]:
    for _, decisions in _decided(request, binding):
        results = decisions.results()
        file.write(b"".join(orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE) for result in results))
        yield len(results)


def _write_csv(request: BulkRequest, binding: Binding, file: BinaryIO) -> Iterator[int]:
    names, rows = _header(request, binding), _rows(request, binding)
    # The header waits for the first rows, so that an early refusal prints nothing.
    columns = next(rows, None)
    write_header(names, file)
    while columns:
        write_rows(columns, file)
        yield len(columns[0])
        columns = next(rows, None)


def _write_parquet(request: BulkRequest, binding: Binding, file: BinaryIO) -> Iterator[int]:
    schema = _schema(request, binding)
    with pq.ParquetWriter(file, schema) as writer:
        for columns in _rows(request, binding):
            writer.write_batch(pa.record_batch(columns, schema.names).cast(schema))
            yield len(columns[0])


def _write_workbook(request: BulkRequest, binding: Binding, file: BinaryIO) -> Iterator[int]:
    # Its library is slow to import.
    from whyso.tables.bulk.excel_output import given_values, new_sheet

    with new_sheet(_header(request, binding), file) as sheet:
        for columns in _rows(request, binding, partial(given_values, binding)):
            sheet.write_rows(columns)
            yield len(columns[0])


# Each writes all the answers, and yields the number of rows as it goes.
LAYOUTS = {"csv": _write_csv, "jsonl": _write_json_lines, "parquet": _write_parquet, "xlsx": _write_workbook}


def _schema(request: BulkRequest, binding: Binding) -> Any:
    table, model, target = binding.table, request.model, request.model.schema.target
    added = [
        ("prediction", pa.float64() if target.numeric else pa.string()),
        *((f"p_{label}", pa.float64()) for label in target.classes),
        ("reason", pa.string()),
        *[("score", pa.int64())] * model.has_score,
        *((name, pa.string()) for name in [*REASON_CODE_COLUMNS * model.has_reason_codes, *request.details]),
        *[("warnings", pa.string())] * request.warnings,
    ]
    kinds = {name: table.types.get(name, pa.string()) for name in table.own_columns}
    for name, kind in added:
        free = wanted = request.prefix + name
        while free in table.names or free in kinds:
            free = _SPARE_PREFIX + free
        if free != wanted:
            request.reading.notify(
                f"The table has a column {shown(wanted)}, so the new one is {shown(free)} (see --prefix)."
            )
        kinds[free] = kind
    return pa.schema(kinds)


def _header(request: BulkRequest, binding: Binding) -> list[str]:
    """Unlike Parquet, CSV and workbooks can repeat a name as the table did."""
    return [binding.table.names.written.get(name, name) for name in _schema(request, binding).names]


def _as_stored(chunk: Chunk, name: str) -> Any:
    return chunk.columns[name].array


def _rows(
    request: BulkRequest, binding: Binding, passed_on: Callable[[Chunk, str], Any] = _as_stored
) -> Iterator[list[Any]]:
    classes = request.model.schema.target.classes
    for chunk, decisions in _decided(request, binding):
        answers, start, count = decisions.answers, decisions.start, len(decisions)
        if not start:
            whole = [passed_on(chunk, name) for name in binding.table.own_columns]
        given = [column[start : start + count] for column in whole]
        labels = pa.array(classes).take(answers.predictions) if classes else pa.array(answers.predictions)
        unknown = [pa.nulls(count, pa.float64())] * len(classes)
        probabilities = unknown if answers.probabilities is None else map(pa.array, answers.probabilities.T)
        results = decisions.results() if request.details else []
        details = (pa.array(orjson.dumps(r[key]).decode() for r in results) for key in request.details)
        reasons = _repeating(answers.reasons())
        warnings = [_warnings(decisions)] if request.warnings else []
        yield [*given, labels, *probabilities, reasons, *_score_and_codes(decisions), *details, *warnings]


def _repeating(texts: list[str]) -> Any:
    """As a dictionary array, since many rows share a reason, and reasons are long."""
    distinct = {text: code for code, text in enumerate(dict.fromkeys(texts))}
    codes = np.fromiter(map(distinct.__getitem__, texts), np.int32, len(texts))
    return pa.DictionaryArray.from_arrays(codes, pa.array(distinct, pa.string()))


def _warnings(decisions: Decisions) -> Any:
    """Each row's as one text, or null if it has none."""
    texts: list[list[str]] = [[] for _ in range(len(decisions))]
    for row, own in decisions.warnings():
        about = "" if own["feature"] is None else f" ({own['feature']})"
        texts[row].append(f"{own['code']}{about}: {own['message']}")
    return pa.array([" | ".join(own) or None for own in texts], pa.string())


def _score_and_codes(decisions: Decisions) -> Iterator[Any]:
    if decisions.model.has_score:
        yield pa.array(decisions.answers.total_points(), pa.int64())
    if decisions.model.has_reason_codes:
        yield from (pa.array(codes, pa.string()) for codes in decisions.reason_codes().columns(None))


def _decided(request: BulkRequest, binding: Binding) -> Iterator[tuple[Chunk, Decisions]]:
    step = _PROBABILITIES_AT_ONCE // (len(request.model.schema.target.classes) + 1)
    if request.details or request.layout == "jsonl":
        step = min(step, _RESULTS_AT_ONCE)
    for chunk in tracked(binding.table.chunks, "Scoring chunks of rows"):
        batch = binding.batch(chunk)
        for start in range(0, len(chunk), step):
            part = batch if len(chunk) <= step else batch.slice(start, start + step)
            yield chunk, binding.pipeline.decide(part, start)


def predict_folder(request: BulkRequest, folder: Path, output: Path) -> int:
    """Returns the number of rows. Each output file appears whole or not at all."""
    if output.resolve().is_relative_to(folder.resolve()):
        raise InvalidInput("--output lies inside the input folder, where a later run would read it.")
    tasks = [(request, folder, output, name) for name in parquet_files(folder, request.reading.notify)]
    rows = 0
    for count, notes in run_all(predict_part, tasks, "Scoring files"):
        rows += count
        for note in notes:
            request.reading.notify(note)
    return rows


def predict_part(request: BulkRequest, folder: Path, output: Path, name: Path) -> tuple[int, list[str]]:
    """One file's number of rows and its notices, which are returned since it may run on another machine."""
    notes: list[str] = []
    reading = replace(request.reading, notify=notes.append, partition=partition_of(folder / name))
    destination = output / (json_lines_name(name) if request.layout == "jsonl" else name)
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        rows = predict_file(replace(request, reading=reading), str(folder / name), destination)
    except InvalidInput as refusal:
        raise InvalidInput(f"{name}: {refusal}") from None
    return rows, [f"{name}: {note}" for note in notes]
