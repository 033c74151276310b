"""How many records a scan may hold, and must."""

from vantage3d.errors import InvalidInput, TooLarge

MAX_POINTS = 20_000_000


def check_count(count: int, max_points: int, what: str = "points") -> None:
    """Refuse a count past the limit. Readers call this with the header's count, before they read a record."""
    if count > max_points:
        raise TooLarge(f"The scan has {count:,} {what} or more; the limit is {max_points:,} (VANTAGE3D_MAX_POINTS).")


def check_complete(found: int, declared: int, what: str = "points") -> None:
    """Refuse a file that ends before its header says that it does."""
    if found < declared:
        raise InvalidInput(
            f"The file declares {declared:,} {what} and holds {found:,}: it was cut short.", code="truncated_file"
        )
