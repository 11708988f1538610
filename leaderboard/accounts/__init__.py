"""Users, teams, licence confirmations and API tokens."""
