"""Converters from other models' output to submissions."""
