"""Training, calibrating, exporting and evaluating the grounders and the labeller."""
