"""Every refusal that whyso makes. The message is one sentence that names the cause."""

import difflib
import json
import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, TypeVar

T = TypeVar("T")


class WhysoError(Exception):
    """A problem that the user can fix, as opposed to a bug."""

    code: ClassVar[str] = "error"

    def __init__(self, message: str, details: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(message)
        self.details = list(details)


class InvalidInput(WhysoError, ValueError):
    code = "invalid_input"


class InvalidRecords(InvalidInput):
    code = "invalid_records"


class InvalidModel(InvalidInput):
    code = "invalid_model"


class TooLarge(InvalidInput):
    code = "too_large"


class NotFound(WhysoError, LookupError):
    code = "not_found"


class Conflict(WhysoError):
    code = "conflict"


class BreaksCallers(Conflict):
    """`details` are all the breaks, and `warnings` what a forced change would warn of."""

    def __init__(
        self, message: str, details: Sequence[dict[str, Any]] = (), warnings: Sequence[dict[str, Any]] = ()
    ) -> None:
        super().__init__(message, details)
        self.warnings = list(warnings)


class Unavailable(WhysoError):
    code = "unavailable"


class MissingExtra(WhysoError, ImportError):
    code = "missing_extra"

    @classmethod
    def named(cls, extra: str, purpose: str) -> "MissingExtra":
        return cls(f"{purpose} needs the extra '{extra}': in whyso's folder, run pip install '.[{extra}]'.")


def apply_to_all(action: Callable[[str], T], columns: Iterable[str], most: int = 20) -> dict[str, T]:
    """Tries every column before it refuses any, so that the user can mend them all in one go."""
    results, refusals = {}, []
    for column in columns:
        try:
            results[column] = action(column)
        except InvalidInput as refusal:
            refusals.append(refusal)
    if len(refusals) == 1:
        raise refusals[0]
    if refusals:
        messages = list(dict.fromkeys(map(str, refusals)))
        more = [f"And {len(messages) - most:,} more."] if len(messages) > most else []
        raise InvalidInput("\n".join([f"{len(refusals):,} columns are refused.", *messages[:most], *more]))
    return results


def shown(value: object, width: int = 60) -> str:
    """A user's value, shortened for a one-line message."""
    text = repr(value)
    return text if len(text) <= width else text[: width - 3] + "..."


def argument(text: str) -> str:
    """A user's value as part of a command that can be pasted into a shell."""
    return shlex.quote(text) if text.isprintable() and len(text) <= 200 else shown(text)


def json_fault(error: json.JSONDecodeError) -> str:
    """What is wrong with some JSON. Python's own `json` writes NaN, which JSON does not have."""
    for word in "NaN", "Infinity":
        if error.doc.startswith(word, error.pos):
            return f"JSON has no {word}, so write null for an unknown value"
    return error.msg


def listed(values: Sequence[object], most: int = 20) -> str:
    text = ", ".join(map(shown, values[:most]))
    return text if len(values) <= most else f"{text} and {len(values) - most:,} more"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A clause that suggests the nearest known name, if any is near."""
    by_folded = {candidate.strip().casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.strip().casefold()[:100], by_folded, n=1, cutoff=0.5)
    return f" (did you mean {shown(by_folded[nearest[0]])}?)" if nearest else ""
