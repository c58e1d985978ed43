"""The shared model, and what it is built from."""
