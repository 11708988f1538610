"""Health probes, metrics, upgrades and backups."""
