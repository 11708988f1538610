"""Replays published graphs through the annotation pipeline."""
