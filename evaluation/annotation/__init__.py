"""The logic of the annotation pipeline, as pure functions. Its output is Ego4D-EASG's master file."""
