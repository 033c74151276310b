"""A generated bedroom to try things on. CREDITS.md beside it names the makers of its furniture."""

from pathlib import Path

DEMO_ROOM = Path(__file__).with_name("room.ply")
DEMO = "demo"
"""What stands for it in place of a path."""
