"""Measurements of reading scans and finding their frames, and the rooms and files that the tests share."""
