"""End-to-end benchmarks against reference implementations. Run `python -m benchmarks --help`."""
