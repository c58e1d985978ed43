"""Errors, named for what the caller should do about them."""


class InvalidInput(ValueError):
    """Will never work as given. The message names the cause and the remedy, and is safe to show."""


class NotFound(InvalidInput):
    """Names a user or place that does not exist."""


class Conflict(InvalidInput):
    """Contradicts what is already stored."""


class Unavailable(Exception):
    """May work later: try again."""
