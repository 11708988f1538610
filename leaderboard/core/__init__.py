"""Shared by all apps: errors, storage, logging, the broker client and database schema checks."""
