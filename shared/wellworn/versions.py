"""The version of everything that is stored or sent: Redis, the topics, models and backups."""

FORMAT = 1


class NewerFormat(Exception):
    """Written by a later release. It must not be skipped, so the reader stops until it is upgraded."""


def refuse_newer(what: str, found: int) -> None:
    if found > FORMAT:
        raise NewerFormat(
            f"{what} is in format {found}, and this release reads up to {FORMAT}: upgrade Wellworn"
        )
