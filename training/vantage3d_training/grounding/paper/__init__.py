"""The `paper` configurations: both models on points, with the published encoders, sizes and schedules."""
