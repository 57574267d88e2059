"""What the server knows of a monitoring report, whose figures `evaluation/production` computes."""

from datetime import UTC, datetime

from whyso.errors import InvalidInput, shown
from whyso.schema import Json


def parse_since(text: str) -> datetime:
    """In UTC, which a date or a time without an offset is taken to be in."""
    try:
        since = datetime.fromisoformat(text)
        return since.astimezone(UTC) if since.tzinfo else since.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidInput(f"since takes a date such as 2026-03-31 (ISO 8601), not {shown(text)}.") from None


def empty_report(name: str, since: datetime | None) -> Json:
    message = f"The log has no decisions of {shown(name)}{' from that date on' if since else ''}."
    return {
        "model": name,
        "time": _text(datetime.now(UTC).replace(microsecond=0)),
        "since": since and _text(since),
        "versions": [],
        "comparisons": [],
        "period": "day",
        "periods": [],
        "warnings": [{"code": "no_decisions", "message": message}],
    }


def _text(time: datetime) -> str:
    return time.isoformat().replace("+00:00", "Z")
