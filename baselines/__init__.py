"""Baseline methods, which map a track's inputs to a submission."""
