"""Readers of the research data and of a user's own."""
