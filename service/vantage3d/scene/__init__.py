"""Points to an upright room and its objects."""
