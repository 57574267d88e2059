"""Reads a decision log, of this release or any earlier one."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from whyso.errors import InvalidInput
from whyso.monitoring.decision_log import FORMAT, LOG_SUFFIX
from whyso.monitoring.log_files import DAMAGED_GZIP, LogFiles, open_log, suffix_of
from whyso.schema import UNSEEN_CHOICES, Json, NotGiven, Unseen

_CHUNK = 2_000


class _Versioned(msgspec.Struct):
    format: int


class LoggedDecision(_Versioned, kw_only=True, omit_defaults=True):
    id: str
    caller_id: str | int | None
    time: str
    release: str
    model: str
    version: int
    sha256: str
    record: Json
    options: Json
    prediction: str | float
    probabilities: dict[str, float] | None = None
    reason: str
    score: int | None = None
    reason_codes: list[Json] | None = None
    warnings: list[Json] | None = None
    minimal_reason: list[Json] | None = None
    counterfactual: Json | None = None

    @property
    def names(self) -> list[str]:
        """The ids by which it can be asked for."""
        return [self.id] if self.caller_id is None else [self.id, str(self.caller_id)]

    @property
    def unseen(self) -> Unseen:
        """Null says that the caller gave none."""
        if (logged := self.options.get("unseen", "error")) is None:
            return NotGiven.ERROR
        return next((own for own in UNSEEN_CHOICES if own == logged), "error")


UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
decode_decision = msgspec.json.Decoder(LoggedDecision).decode
_decode_version = msgspec.json.Decoder(_Versioned).decode


def is_log(path: Path) -> bool:
    """A folder, or a file that starts with a decision, as opposed to a table."""
    if not path.is_file() or suffix_of(path) != LOG_SUFFIX:
        return path.is_dir()
    with open_log(path) as file:
        try:
            first: Any = msgspec.json.decode(file.readline().removeprefix(BOM_UTF8))
        except (*UNREADABLE, *DAMAGED_GZIP):
            return False
    return isinstance(first, dict) and first.keys() >= {"format", "sha256", "record"}


class LogReader:
    """Skips what it cannot read, and notes where.

    `torn` lists last lines that a crash cut short, whose callers got no answer. `damaged` lists the rest.
    """

    def __init__(self, path: Path) -> None:
        self.files = LogFiles(path).require_decisions()
        self.torn: list[Json] = []
        self.damaged: list[Json] = []

    def __iter__(self) -> Iterator[LoggedDecision]:
        self.torn, self.damaged = [], []
        for path in self.files.decisions:
            number = 0
            try:
                with open_log(path) as file:
                    for number, line in enumerate(file, start=1):
                        if line.strip() and (decision := self._decision(line, path, number)):
                            yield decision
            except DAMAGED_GZIP as error:
                message = f"the compressed file is damaged from here on ({error})"
                self.damaged.append({"file": str(path), "line": number + 1, "message": message})

    def _decision(self, line: bytes, path: Path, number: int) -> LoggedDecision | None:
        text = line.removeprefix(BOM_UTF8)
        try:
            if (version := _decode_version(text).format) > FORMAT:
                raise InvalidInput(
                    f"{path}, line {number} has log format {version}; upgrade whyso to read it."
                )
            return decode_decision(text)
        except UNREADABLE as error:
            whole = line.endswith(b"\n") or isinstance(error, msgspec.ValidationError)
            unread = self.damaged if whole else self.torn
            unread.append({"file": str(path), "line": number, "message": str(error)})
            return None


def in_chunks(decisions: Iterator[LoggedDecision]) -> Iterator[list[LoggedDecision]]:
    while chunk := list(islice(decisions, _CHUNK)):
        yield chunk
