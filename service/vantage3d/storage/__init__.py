"""Scenes, in process or in Redis."""
