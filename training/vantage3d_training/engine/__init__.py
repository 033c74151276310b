"""The optimisation loop, its schedules, checkpoints and processes. Nothing here knows of any model."""
