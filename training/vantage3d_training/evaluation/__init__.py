"""The benchmarks, asked of the public pipeline with no more than a caller would send."""
