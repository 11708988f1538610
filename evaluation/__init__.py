"""The benchmark: datasets, tracks, submission formats and metrics."""
