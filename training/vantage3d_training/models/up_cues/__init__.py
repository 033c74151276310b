"""The weights of the cues for which way is up."""
