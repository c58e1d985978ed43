"""Each user's own data."""
