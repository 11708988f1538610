"""The Django project: accounts and teams, boards, submissions, workers, pages and API."""
