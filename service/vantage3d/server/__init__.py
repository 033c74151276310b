"""The serving process: start-up, limits, the sandbox, background work, metrics and logs."""
