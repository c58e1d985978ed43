"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from wellworn.adapters.web.requests.bodies import inlined_schema
from wellworn.errors import Conflict, InvalidInput, NotFound, Unavailable

MEDIA_TYPE = "application/problem+json"
RETRY_SOON = {"Retry-After": "5"}
EXPECTED_ERRORS = (RequestValidationError, HTTPException, InvalidInput, Unavailable)
_MAX_FAULTS_SHOWN = 10


class Fault(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Fault] | None = None


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    "default": {
        "description": "A problem document",
        "content": {MEDIA_TYPE: {"schema": inlined_schema(Problem.model_json_schema())}},
    }
}


def problem(
    status: int,
    detail: str,
    *,
    errors: list[Fault] | None = None,
    headers: Mapping[str, str] | None = None,
    **members: object,
) -> JSONResponse:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=errors)
    return JSONResponse(
        document.model_dump(exclude_none=True) | members, status, headers, media_type=MEDIA_TYPE
    )


def answer_errors_as_problems(app: FastAPI) -> None:
    for kind in (*EXPECTED_ERRORS, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(_: Request, error: Exception) -> JSONResponse:
    return problem_for(error)


def problem_for(error: Exception) -> JSONResponse:
    match error:
        case RequestValidationError():
            faults = [
                Fault(field=_field(fault["loc"]), message=fault["msg"])
                for fault in error.errors()[:_MAX_FAULTS_SHOWN]
            ]
            return problem(
                422, "; ".join(f"{fault.field}: {fault.message}" for fault in faults), errors=faults
            )
        case HTTPException():
            return problem(error.status_code, error.detail, headers=error.headers)
        case NotFound():
            return problem(404, str(error))
        case Conflict():
            return problem(409, str(error))
        case InvalidInput():
            return problem(422, str(error))
        case Unavailable():
            return problem(503, f"{error}; try again shortly", headers=RETRY_SOON)
    return problem(500, "an unexpected error, which the service has logged")


def _field(location: Sequence[Any]) -> str:
    """("body", "fixes", 3, "lat") as "fixes[3].lat"."""
    steps = location[1:] if location and location[0] in ("body", "query", "path") else location
    return (
        "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".") or "body"
    )
