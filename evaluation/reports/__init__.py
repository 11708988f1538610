"""Results tables and figures for a paper."""
