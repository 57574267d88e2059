"""Appends every decision to a folder of JSON lines. docs/decision-log.md specifies them."""

import os
import secrets
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from whyso.errors import InvalidInput, Unavailable
from whyso.inference import DecisionRequest, Decisions
from whyso.inference.decisions import Receipt, SharedResults
from whyso.inference.pipeline import Records
from whyso.inference.row_texts import Piece, caller_id_texts, decision_id_texts, interleaved, value_texts
from whyso.schema import Json
from whyso.store.repository.stored_model import StoredModel

FORMAT = 1
LOG_SUFFIX = ".jsonl"
SHADOW_SUFFIX = ".shadow"

_ANSWER_KEYS = (
    "prediction",
    "probabilities",
    "reason",
    "score",
    "reason_codes",
    "warnings",
    "minimal_reason",
    "counterfactual",
)
_LINE_STYLE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
# Without O_BINARY, Windows would rewrite the line ends.
_APPEND = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)
# Records are often about people.
_FILE_MODE = 0o640


@cache
def release() -> str:
    return version("whyso")


class Served(NamedTuple):
    """A decision in the log, to which a shadow's answer refers."""

    decision_id: str
    time: datetime


class DecisionLog:
    """Each process has its own file per day, so a line that a crash tears is the last in its file."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(folder).absolute()
        self._writer = secrets.token_hex(4)
        self._lock = threading.Lock()
        if fault := self.fault():
            raise Unavailable(fault)

    def fault(self) -> str | None:
        """Why no decision could be written now. It leaves no file behind."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self._folder) as probe:
                probe.write(b"\n")  # A full disk still takes an empty file.
            with suppress(FileNotFoundError):
                os.close(os.open(self._path(datetime.now(UTC).date().isoformat(), LOG_SUFFIX), _APPEND))
        except OSError as error:
            return f"The decision log {self._folder} cannot be written: {error.strerror}."
        return None

    def observer(self, request: DecisionRequest) -> "LogEntry":
        return LogEntry(self, request)

    def append_shadow(self, served: Sequence[Served], shadow: StoredModel, decisions: Decisions) -> None:
        """A shadow's answers, one for each of `served`."""
        answers, classes = decisions.answers, shadow.model.schema.target.classes
        shares, scores = answers.probabilities, answers.total_points()
        days: dict[str, bytearray] = {}
        for row, (decision, label) in enumerate(zip(served, answers.labels(), strict=True)):
            line = _origin(shadow, decision.time) | {"decision_id": decision.decision_id, "prediction": label}
            if shares is not None:
                line["probabilities"] = dict(zip(classes, shares[row].tolist(), strict=True))
            if scores:
                line["score"] = scores[row]
            lines = days.setdefault(decision.time.date().isoformat(), bytearray())
            lines += orjson.dumps(line, option=_LINE_STYLE | orjson.OPT_UTC_Z)
        for day, lines in days.items():
            self.append(day, memoryview(lines), SHADOW_SUFFIX)

    def append(self, day: str, lines: memoryview, suffix: str = LOG_SUFFIX) -> None:
        """Appends all the lines to this process's file of that day and suffix, or none of them."""
        # Opened anew each time, so that nothing is written to a file that was moved or deleted.
        try:
            with self._lock:
                file = self._open(self._path(day, suffix))
                try:
                    self._write_whole(file, lines)
                finally:
                    os.close(file)
        except OSError as error:
            raise Unavailable(
                f"The decision log cannot be written ({error.strerror}), so no answer is given."
            ) from None

    def _path(self, day: str, suffix: str) -> str:
        return f"{self._folder}/{day}.{self._writer}-{os.getpid()}{suffix}"

    def _open(self, path: str) -> int:
        try:
            return os.open(path, _APPEND | os.O_CREAT, _FILE_MODE)
        except FileNotFoundError:
            self._folder.mkdir(parents=True, exist_ok=True)
            return os.open(path, _APPEND | os.O_CREAT, _FILE_MODE)

    def _write_whole(self, file: int, lines: memoryview) -> None:
        written = 0
        try:
            while written < len(lines):
                written += os.write(file, lines[written:])
        except OSError:
            if written:
                self._undo(file, written)
            raise

    def _undo(self, file: int, written: int) -> None:
        try:
            os.ftruncate(file, os.fstat(file).st_size - written)
        except OSError:
            # The torn line stays, so later ones go to a new file.
            self._writer = secrets.token_hex(4)


class LogEntry:
    """One request's decisions, which are written together. Records are kept as the caller sent them."""

    __slots__ = ("_data", "_head", "_log", "_parts", "_receipt", "_texts")

    def __init__(self, log: DecisionLog, request: DecisionRequest) -> None:
        self._log = log
        self._receipt = Receipt(f"{os.urandom(12).hex()}-", datetime.now(UTC))
        shared = _origin(request.stored, self._receipt.time)
        shared["options"] = request.options.as_json(request.stored.model.schema)
        self._head = orjson.dumps(shared, option=orjson.OPT_UTC_Z)[:-1] + b","
        self._texts = request.as_sent
        self._data = [] if self._texts else request.data
        self._parts: list[bytes | bytearray] = []

    def observe(self, decisions: Decisions) -> None:
        decisions.receipt = self._receipt
        if shared := decisions.shared_results():
            with suppress(orjson.JSONEncodeError):  # `_lines` names the record.
                self._parts.append(self._shared_lines(decisions, shared))
                return
        self._parts.append(self._lines(decisions))

    def commit(self) -> None:
        """Raises Unavailable unless the operating system has taken every line."""
        if lines := b"".join(self._parts):
            self._log.append(self._receipt.time.date().isoformat(), memoryview(lines))

    def _lines(self, decisions: Decisions) -> bytearray:
        # One buffer, since each text from orjson holds on to far more memory than it fills.
        lines, rows = bytearray(), decisions.rows
        records: Iterable[object]
        if self._texts:
            records = map(orjson.Fragment, self._texts[rows.start : rows.stop])
        else:
            records = records_in(self._data, rows)
        for row, record, result in zip(rows, records, decisions.results(), strict=True):
            own = {"id": result["decision_id"], "caller_id": result.get("id"), "record": record}
            for key in _ANSWER_KEYS:
                if key in result:
                    own[key] = result[key]
            try:
                text = orjson.dumps(own, option=_LINE_STYLE)
            except orjson.JSONEncodeError as error:
                raise InvalidInput(f"Record {row} cannot be kept in the decision log: {error}.") from None
            lines += self._head
            lines += text[1:]
        return lines

    def _shared_lines(self, decisions: Decisions, shared: SharedResults) -> bytes:
        """The same bytes as `_lines` gives, with each distinct answer written once."""
        answers = ({key: own[key] for key in _ANSWER_KEYS if key in own} for own in shared.results)
        endings = [b"," + orjson.dumps(answer, option=_LINE_STYLE)[1:] for answer in answers]
        pieces: list[Piece] = [self._head + b'"id":', *decision_id_texts(decisions)]
        pieces += [b',"caller_id":', caller_id_texts(decisions), b',"record":']
        pieces += self._record_texts(decisions.rows)
        return interleaved(len(decisions), [*pieces, [endings[place] for place in shared.places]])

    def _record_texts(self, rows: range) -> list[Piece]:
        if self._texts:
            return [self._texts[rows.start : rows.stop]]
        if isinstance(self._data, list):
            return [list(map(orjson.dumps, self._data[rows.start : rows.stop]))]
        pieces: list[Piece] = []
        for name, values in _lists(self._data, rows).items():
            pieces += [b"%b%b:" % (b"," if pieces else b"{", orjson.dumps(name)), value_texts(values)]
        return [*pieces, b"}"]


def _origin(stored: StoredModel, time: datetime) -> Json:
    return {
        "format": FORMAT,
        "time": time,
        "release": release(),
        "model": stored.name,
        "version": stored.version,
        "sha256": stored.sha256,
    }


def records_in(data: Records, rows: range) -> list[Json]:
    """Also for requests that come as a list or an array per feature. NaN is logged as null."""
    if isinstance(data, list):
        return data[rows.start : rows.stop]
    return [dict(zip(data, values, strict=True)) for values in zip(*_lists(data, rows).values(), strict=True)]


def _lists(columns: Mapping[str, Any], rows: range) -> dict[str, list[Any]]:
    cut = ((name, column[rows.start : rows.stop]) for name, column in columns.items())
    return {name: values if isinstance(values, list) else values.tolist() for name, values in cut}
