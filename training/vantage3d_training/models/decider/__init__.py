"""The decider: it weighs the geometry against the grounders, and says whether anything fits."""
