"""Blind comparisons of two entries' summaries by a project's members."""
