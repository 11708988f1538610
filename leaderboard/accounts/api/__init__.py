"""The REST API of accounts and teams. It calls the same services as the pages."""
