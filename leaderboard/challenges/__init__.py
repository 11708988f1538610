"""Challenges: rankings over a set of boards between an opening and a closing time."""
