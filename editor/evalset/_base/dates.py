"""Read dates that other programs wrote."""

from datetime import UTC, datetime


def iso_time(text: str) -> datetime | None:
    """Parse an ISO 8601 time, or return None. A time without a zone counts as UTC.

    No other form is read, because "01/02/2026" is a different day in different countries.
    """
    try:
        found = datetime.fromisoformat(text)
    except ValueError:
        return None
    return found if found.tzinfo else found.replace(tzinfo=UTC)
