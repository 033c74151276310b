"""How many points a scan may hold."""

from vantage3d.errors import TooLarge

MAX_POINTS = 20_000_000


def check_count(count: int, max_points: int, what: str = "points") -> None:
    """Refuse a count past the limit. Readers call this with the header's count, before they read a record."""
    if count > max_points:
        raise TooLarge(f"The scan has {count:,} {what} or more; the limit is {max_points:,} (VANTAGE3D_MAX_POINTS).")
