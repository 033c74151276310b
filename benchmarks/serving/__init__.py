"""The service beside its baselines, and under stress: `python -m benchmarks.serving --help`."""
