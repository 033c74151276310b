"""The detector: from patches of points to named boxes."""
