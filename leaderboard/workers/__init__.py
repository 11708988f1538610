"""Scoring in the background: the queue, the Celery worker and the sweeper."""
