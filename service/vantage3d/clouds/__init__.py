"""Bytes to points."""
