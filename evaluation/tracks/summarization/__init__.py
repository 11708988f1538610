"""Activity summarization: `summarization`."""
