"""The files of a decision log, as whyso names them and as logrotate renames them."""

import gzip
import os
import re
import zlib
from io import BufferedIOBase
from pathlib import Path

from whyso.errors import NotFound
from whyso.monitoring.decision_log import LOG_SUFFIX, SHADOW_SUFFIX

OUTCOMES_SUFFIX = ".outcomes"
DAMAGED_GZIP = (gzip.BadGzipFile, EOFError, zlib.error)

# After whyso's suffix may come a rotation's number or date, and then that of its compression.
_SUFFIX = re.compile(r"(\.[a-z]+)(?:[._-][0-9]+)*(?:\.gz)?$")
_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?=\.[0-9a-f]{8}-)")


class LogFiles:
    """All the files under a folder, by what they hold. A lone file holds decisions, whatever its name."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise NotFound(f"There is no decision log at {path}.")
        self.path = path
        self.decisions: list[Path] = [] if path.is_dir() else [path]
        self.shadows: list[Path] = []
        self.outcomes: list[Path] = []
        self.passed_over: list[Path] = []
        kinds = {LOG_SUFFIX: self.decisions, SHADOW_SUFFIX: self.shadows, OUTCOMES_SUFFIX: self.outcomes}
        for file in sorted(self._walk()) if path.is_dir() else ():
            kinds.get(suffix_of(file) if file.is_file() else "", self.passed_over).append(file)

    def _walk(self) -> list[Path]:
        """With the folders that are not entered: links, and those that cannot be read."""
        found: list[Path] = []
        errors: list[OSError] = []
        for parent, folders, files in os.walk(self.path, onerror=errors.append):
            found += [Path(parent, name) for name in files]
            found += [link for name in folders if (link := Path(parent, name)).is_symlink()]
        return found + [Path(error.filename) for error in errors]

    def require_decisions(self) -> "LogFiles":
        if not self.decisions:
            others = f" {self.passed_over_text()}" if self.passed_over else ""
            raise NotFound(f"{self.path} holds no decision log: it has no {LOG_SUFFIX} files.{others}")
        return self

    def passed_over_text(self, most: int = 10) -> str:
        names = [str(file.relative_to(self.path)) for file in self.passed_over]
        more = f" and {len(names) - most:,} more" if len(names) > most else ""
        return f"Not read, as not a log's file, plain or gzipped: {', '.join(names[:most])}{more}."


def suffix_of(file: Path) -> str:
    """The suffix that the file had before any rotation."""
    return match[1] if (match := _SUFFIX.search(file.name)) else ""


def day_of(file: Path) -> str | None:
    """The UTC day of all its lines, if the file still has the name that whyso gave it."""
    return match[0] if (match := _DAY.match(file.name)) else None


def open_log(file: Path) -> BufferedIOBase:
    return gzip.open(file) if file.suffix == ".gz" else file.open("rb")
