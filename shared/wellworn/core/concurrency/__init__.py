"""How tasks and threads share one process."""
