"""Every speed and size in docs/performance.md. Run `python -m benchmarks --help`."""
