"""Checks of accuracy and robustness that take minutes. Each is run by hand: `python -m tests.long.NAME`."""
