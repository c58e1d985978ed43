"""The ingest service's routes, by sender."""
