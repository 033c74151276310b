"""Boxes, frames and overlap: pure functions and frozen values."""
