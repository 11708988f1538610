"""The rules of docs/challenges.md in plain Python, for a challenge with a public and a hidden board."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(eq=False)
class ModelEntry:
    team: str
    mailboxes: set[str]
    """Those of its team's members on arrival."""
    is_on_hidden_board: bool
    arrived_at: datetime
    live_score: float
    final_score: float
    history: list[tuple[datetime, dict[str, bool]]]
    """(time, {"public": …, "code": …}) after each edit."""
    status: str = "queued"
    has_score: bool = False
    is_hidden: bool = False
    withdrawn_at: datetime | None = None

    def get_flag_at(self, name, timestamp):
        return [flags for changed_at, flags in self.history if changed_at <= timestamp][-1][name]


@dataclass
class ChallengeModel:
    opens_at: datetime
    closes_at: datetime
    requires_code: bool = False
    entries: list[ModelEntry] = field(default_factory=list)
    """In order of arrival."""
    picks: dict[str, ModelEntry] = field(default_factory=dict)
    banned_teams: set[str] = field(default_factory=set)
    final_entries: list[ModelEntry] | None = None
    """None until the reveal."""

    def meets_terms(self, entry, must_be_public):
        return (
            self.opens_at <= entry.arrived_at <= self.closes_at
            and entry.status != "cancelled"
            and (entry.get_flag_at("code", self.closes_at) or not self.requires_code)
            and (entry.get_flag_at("public", self.closes_at) if must_be_public else not entry.withdrawn_at)
        )

    def find_second_team_entries(self):
        teams_by_mailbox, excluded_entries = {}, []
        for entry in self.entries:
            if self.meets_terms(entry, must_be_public=not entry.is_on_hidden_board):
                if any(
                    teams_by_mailbox.get(mailbox, entry.team) != entry.team for mailbox in entry.mailboxes
                ):
                    excluded_entries.append(entry)
                else:
                    teams_by_mailbox |= dict.fromkeys(entry.mailboxes, entry.team)
        return excluded_entries

    def get_eligible_entries(self, is_on_hidden_board, must_be_public):
        excluded_entries = self.find_second_team_entries()
        return [
            entry
            for entry in self.entries
            if entry.is_on_hidden_board == is_on_hidden_board
            and self.meets_terms(entry, must_be_public)
            and entry not in excluded_entries
        ]

    def is_unmoderated(self, entry):
        return not entry.is_hidden and entry.team not in self.banned_teams

    def can_reveal(self, now):
        entries = self.get_eligible_entries(True, must_be_public=False)
        entries += self.get_eligible_entries(False, must_be_public=True)
        is_settled = all(entry.status == "scored" for entry in entries if self.is_unmoderated(entry))
        return self.final_entries is None and now > self.closes_at and is_settled

    def reveal(self):
        entries = [
            entry for entry in self.get_eligible_entries(True, must_be_public=False) if entry.has_score
        ]
        entries.sort(
            key=lambda entry: (entry.is_hidden, entry is not self.picks.get(entry.team), -entry.live_score)
        )
        self.final_entries = keep_first_of_each_team(entries)

    def get_ranking(self, is_on_hidden_board):
        if is_on_hidden_board and self.final_entries is not None:
            entries = filter(self.is_unmoderated, self.final_entries)
            return sorted(entries, key=lambda entry: (-entry.final_score, entry.arrived_at))
        entries = self.get_eligible_entries(is_on_hidden_board, must_be_public=True)
        entries = [entry for entry in entries if entry.has_score and self.is_unmoderated(entry)]
        return keep_first_of_each_team(sorted(entries, key=lambda entry: -entry.live_score))


def keep_first_of_each_team(entries):
    entries_by_team = {}
    for entry in entries:
        entries_by_team.setdefault(entry.team, entry)
    return list(entries_by_team.values())
