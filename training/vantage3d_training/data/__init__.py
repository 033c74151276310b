"""Readers of the research data, and the samples made from it."""
