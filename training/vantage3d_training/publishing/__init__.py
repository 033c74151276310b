"""Checkpoints to a model store."""
