"""The start of what a monitoring report covers."""

from datetime import UTC, datetime

from whyso.errors import InvalidInput, shown


def parse_since(text: str) -> datetime:
    """In UTC, which a date or a time without an offset is taken to be in."""
    try:
        since = datetime.fromisoformat(text)
        return since.astimezone(UTC) if since.tzinfo else since.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidInput(f"since takes a date such as 2026-03-31 (ISO 8601), not {shown(text)}.") from None
