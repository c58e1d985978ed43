"""The query parameters that one of FastAPI's own routes takes. FastAPI has no documented way to ask."""

from collections.abc import Iterator

from fastapi import Request


def declared_parameters(request: Request) -> Iterator[str]:
    waiting = [request.scope["route"].dependant]
    while waiting:
        dependant = waiting.pop()
        yield from (parameter.alias for parameter in dependant.query_params)
        waiting += dependant.dependencies
