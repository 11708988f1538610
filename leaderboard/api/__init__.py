"""The REST API of boards, submissions and challenges."""
