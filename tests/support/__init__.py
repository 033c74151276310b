"""What tests and benchmarks share: process launchers, and rooms and files made in code."""
