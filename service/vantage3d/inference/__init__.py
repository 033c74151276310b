"""Manifests, the model store, sessions, devices and the batcher. Nothing here knows of rooms."""
