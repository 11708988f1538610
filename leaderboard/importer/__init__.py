"""Imports datasets and hidden splits as boards."""
