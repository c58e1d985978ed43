"""Applies entries to users' histories: the one body of logic behind both ways to run."""
