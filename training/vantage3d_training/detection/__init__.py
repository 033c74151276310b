"""The detector: its data, networks, training, export and evaluation."""
