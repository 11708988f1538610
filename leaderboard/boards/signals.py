from django.dispatch import Signal

rules_changed = Signal()
"""Sent with `board` and `field_names`, in the transaction that changed those fields and locked the board."""
