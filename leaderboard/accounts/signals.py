"""Events that higher layers react to."""

from django.dispatch import Signal

team_changed = Signal()
"""Sent with `team` inside the transaction that renames, bans or unbans it, or adds a member."""

ban_changing = Signal()
"""Sent with the locked `team`, `is_banned` (the new state) and `reason`, before a ban or after its removal.

In both cases the team's entries are in the rankings when receivers run.
"""

membership_change_requested = Signal()
"""Sent with the locked `team` before a user invites, joins, leaves or removes a member.

A receiver refuses the change by raising a ServiceError. Organisers and account deletion are exempt.
"""
