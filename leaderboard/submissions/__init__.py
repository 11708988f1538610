"""Submission upload, score storage and ranking."""
