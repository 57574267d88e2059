"""Appends every decision to a folder of JSON lines. docs/decision-log.md specifies them."""

import os
import secrets
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from whyso.errors import InvalidInput, Unavailable
from whyso.inference import DecisionRequest, Decisions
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
_JSON_STYLE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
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
        self.check()

    def check(self) -> None:
        """Raises Unavailable unless a decision could be written now. It leaves no file behind."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self._folder) as probe:
                probe.write(b"\n")  # A full disk still takes an empty file.
            with suppress(FileNotFoundError):
                os.close(os.open(self._path(datetime.now(UTC).date().isoformat(), LOG_SUFFIX), _APPEND))
        except OSError as error:
            cause = f"{self._folder} cannot be written: {error.strerror}"
            raise Unavailable(f"The decision log {cause}.") from None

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
            lines += orjson.dumps(line, option=_JSON_STYLE | orjson.OPT_UTC_Z)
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

    __slots__ = ("_day", "_id", "_lines", "_log", "_prefix", "_records")

    def __init__(self, log: DecisionLog, request: DecisionRequest) -> None:
        stored, data = request.stored, request.data
        now = datetime.now(UTC)
        shared = _origin(stored, now)
        shared["options"] = request.options.as_json(stored.model.schema)
        self._prefix = orjson.dumps(shared, option=orjson.OPT_UTC_Z).removesuffix(b"}") + b","
        self._log = log
        self._records = request.as_sent or (data if isinstance(data, list) else _records_of(data))
        self._id, self._day = os.urandom(12).hex(), now.date().isoformat()
        # One buffer, since each text from orjson holds on to far more memory than it fills.
        self._lines = bytearray()

    def observe(self, decisions: Decisions) -> None:
        """Adds `decision_id` to each result."""
        for row, result in enumerate(decisions.results(), decisions.start):
            result["decision_id"] = identifier = f"{self._id}-{row}"
            own = {"id": identifier, "caller_id": result.get("id"), "record": self._records[row]}
            for key in _ANSWER_KEYS:
                if key in result:
                    own[key] = result[key]
            try:
                text = orjson.dumps(own, option=_JSON_STYLE)
            except orjson.JSONEncodeError as error:
                raise InvalidInput(f"Record {row} cannot be kept in the decision log: {error}.") from None
            self._lines += self._prefix
            self._lines += text.removeprefix(b"{")

    def commit(self) -> None:
        """Raises Unavailable unless the operating system has taken every line."""
        if self._lines:
            self._log.append(self._day, memoryview(self._lines))


def _origin(stored: StoredModel, time: datetime) -> Json:
    return {
        "format": FORMAT,
        "time": time,
        "release": release(),
        "model": stored.name,
        "version": stored.version,
        "sha256": stored.sha256,
    }


def _records_of(columns: Mapping[str, Any]) -> list[Json]:
    """For requests that come as a list or an array per feature. NaN is logged as null."""
    lists = (column if isinstance(column, list) else column.tolist() for column in columns.values())
    return [dict(zip(columns, values, strict=True)) for values in zip(*lists, strict=True)]
