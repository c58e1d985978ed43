"""The query service's routes, by subject."""
