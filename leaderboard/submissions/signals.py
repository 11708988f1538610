"""Events through which higher apps add rules to uploads and rankings."""

from django.dispatch import Signal

upload_requested = Signal()
"""Sent with `board`, `team` and `user`. A receiver refuses the upload by raising a ServiceError.

The upload page sends it to show the refusal in advance, and `create_submission` sends it under the team's
row lock. Reference submissions are exempt. Receivers must not write.
"""

ineligible_teams_requested = Signal()
"""Sent with a hidden `board`. A receiver returns a dict of team id to the reason, which that team reads.

Those teams have no final entry on `board`, and no rank on it in a challenge. A change of the answer needs
`leaderboard_rows.refresh_team_rows`, which a new team member already triggers. It does not alter a revealed
result.
"""
