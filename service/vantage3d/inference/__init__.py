"""Manifests, the model store, sessions, devices and batches. Nothing here knows of rooms."""
