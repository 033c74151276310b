"""HTTP: routes, request bodies, limits, logs and metrics."""
