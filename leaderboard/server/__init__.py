"""Starts the site's processes, and holds its root URLs and outermost middleware."""
