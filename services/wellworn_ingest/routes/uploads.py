"""One history file or archive, uploaded as it is."""

import asyncio
import re
import secrets
import shutil
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.web.auth import Me
from wellworn.adapters.web.requests.bodies import body_chunks
from wellworn.adapters.web.user_limits import Queues
from wellworn.errors import Unavailable
from wellworn.formats.records import FailedFile, ReadOptions
from wellworn_ingest.import_history import FileFault, UploadReport
from wellworn_ingest.intake import Intake, Report, intake_of
from wellworn_ingest.reading.messages import MAX_FILE_BYTES, Job, Part
from wellworn_ingest.reading.readers import Readers

MAX_UPLOAD_BYTES = MAX_FILE_BYTES
MAX_UPLOADS_AT_ONCE = 100
MAX_READ_AT_ONCE = 3
MAX_BYTES_ON_DISK = 3 * MAX_UPLOAD_BYTES
MAX_FAILURES_LISTED = 100
_WAIT_FOR_TURN_S = 20

# The readers' messages name the command's options. These are the route's words for them.
_WORDING = (
    ("--day-first or --month-first", "day_first=true or day_first=false"),
    ("leave out --user, or ", ""),
    (r"--(zone|column|encoding) (?=\S)", r"\1="),
    ("--(zone|encoding)", r"the parameter \1"),
)
_PARAMETER = re.compile(r"\b(zone|day_first|column|encoding)=")
_BODY = {"required": True, "content": {"application/octet-stream": {"schema": {"format": "binary"}}}}

_Result = TypeVar("_Result")

router = APIRouter(tags=["importing"])


@dataclass(frozen=True)
class Failure:
    file: str
    message: str


@dataclass(frozen=True)
class Imported:
    id: str
    added: int
    already_known: int
    skipped: dict[str, int]
    failed: list[Failure]


class UploadSlots:
    """Bounds the files, disk and memory that uploads take. No user holds more than one slot.

    An upload takes disk as it arrives, and a reader only once it is whole, so a slow one holds up nobody.
    """

    def __init__(self, at_once: int = MAX_UPLOADS_AT_ONCE, patience_s: float = _WAIT_FOR_TURN_S) -> None:
        self._free, self._patience_s = asyncio.Semaphore(at_once), patience_s
        self._own = Queues()
        self.readers = asyncio.Semaphore(MAX_READ_AT_ONCE)
        self._bytes_on_disk: Counter[str] = Counter()

    def take_disk(self, user: str, size: int) -> None:
        """Until the user's slot is given back."""
        if self._bytes_on_disk.total() + size > MAX_BYTES_ON_DISK:
            raise Unavailable("other uploads take all the room that there is for them")
        self._bytes_on_disk[user] += size

    @asynccontextmanager
    async def taken_by(self, user: str) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            try:
                async with asyncio.timeout(self._patience_s):
                    await held.enter_async_context(self._own.of(user))
                    await held.enter_async_context(self._free)
            except TimeoutError:
                raise Unavailable("other uploads are still being read") from None
            held.callback(self._bytes_on_disk.pop, user, None)
            yield


_SLOTS, _READERS = UploadSlots(), Readers()


@router.post("/v1/import", openapi_extra={"requestBody": _BODY}, summary="Import a history file or archive")
async def post_import(
    request: Request,
    account: Me,
    name: Annotated[str, Query(max_length=255, description="The file's name")] = "upload",
    zone: Annotated[str | None, Query(max_length=100, description="Of times that name none")] = None,
    day_first: Annotated[bool | None, Query(description="How to read 01/02/2024")] = None,
    column: Annotated[list[str] | None, Query(description="ROLE=HEADER, such as time=Recorded")] = None,
    encoding: Annotated[str | None, Query(description="Of CSV that is not UTF-8")] = None,
    id_prefix: Annotated[str, Query(max_length=100, description="Put before every place id")] = "",
) -> Imported:
    """The body is the file itself, of up to 4 GiB. The answer comes once all of it is processed.

    Uploading again changes nothing. In an archive, one bad file does not stop the others, and the
    first 100 that fail are listed. The result also waits in /v1/imports, where `id` undoes the import.
    """
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body, not a form: curl --data-binary @FILE")
    columns = dict(pair.partition("=")[::2] for pair in column or ())
    options = ReadOptions(
        zone or None,
        day_first,
        account.name,
        columns,
        encoding or ReadOptions.encoding,
        id_prefix,
        local_time=False,
    )
    upload = _Upload(intake_of(request), account, name or "upload")
    report = UploadReport(upload.name, options.zone)
    async with upload.intake.imports.reporting(account.id, upload.receipt, report):
        async with _SLOTS.taken_by(account.id):
            await upload.take(request, options)
        return await upload.outcome(report)


@dataclass
class _Upload:
    intake: Intake
    account: Account
    name: str
    receipt: str = field(default_factory=lambda: secrets.token_hex(8))
    has_records: bool = False
    accepted: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    failed: dict[str, str] = field(default_factory=dict)
    # All work on the file goes through one thread, so that deleting it comes last whatever happens.
    thread: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))

    async def take(self, request: Request, options: ReadOptions) -> None:
        async with AsyncExitStack() as stack:
            stack.callback(self.thread.shutdown, wait=False)
            try:
                folder = Path(tempfile.mkdtemp(prefix="wellworn-"))
                stack.push_async_callback(self._in_thread, shutil.rmtree, folder)
                # Only the suffixes, which may tell the format, reach the file system.
                suffixes = re.search(r"(\.\w{1,10}){1,2}\Z", self.name, re.ASCII)
                path = folder / f"upload{suffixes[0] if suffixes else ''}"
                await self._spool(request, path)
            except OSError as error:
                raise Unavailable(f"cannot hold the upload: {error.strerror}") from None
            await stack.enter_async_context(_SLOTS.readers)
            parts = _READERS.read(Job(str(path), options))
            stack.push_async_callback(self._in_thread, parts.close)
            while part := await self._in_thread(next, parts, None):
                await self._hand_on(part, path)

    async def _hand_on(self, part: Part, path: Path) -> None:
        self.skipped.update(part.skipped)
        if part.failure:
            self._note(part.failure, path)
        if part.parcel:
            report = Report.of(part.parcel)
            outcome = await self.intake.take(self.account, report, app="import", receipt=self.receipt)
            self.has_records = True
            self.accepted += outcome.accepted
            self.skipped.update(outcome.rejected)

    async def outcome(self, report: UploadReport) -> Imported:
        report.skipped = dict(+self.skipped)
        for file, message in self.failed.items():
            parameter = _PARAMETER.search(message)
            report.failed.append(FileFault(file, message, parameter[1] if parameter else None))
        if report.failed and not self.has_records:
            report.status, first = "failed", report.failed[0]
            at_fault = (first.parameter,) if first.parameter else ()
            raise RequestValidationError([{"loc": at_fault, "msg": f"{first.file}: {first.message}"}])
        await self.intake.caught_up()
        added = sum((await self.intake.imports.tally(self.account.id, self.receipt)).values())
        report.status, report.accepted = "done", self.accepted
        failures = [Failure(*failure) for failure in self.failed.items()]
        return Imported(self.receipt, added, self.accepted - added, report.skipped, failures)

    async def _spool(self, request: Request, path: Path) -> None:
        with path.open("wb") as file:
            async for chunk in body_chunks(request, MAX_UPLOAD_BYTES):
                _SLOTS.take_disk(self.account.id, len(chunk))
                await self._in_thread(file.write, chunk)

    def _note(self, failure: FailedFile, path: Path) -> None:
        file, message = (text.replace(str(path), self.name) for text in (failure.source, failure.message))
        for option, parameter in _WORDING:
            message = re.sub(option, parameter, message)
        if len(self.failed) < MAX_FAILURES_LISTED:
            self.failed.setdefault(file, message)

    async def _in_thread(self, work: Callable[..., _Result], *arguments: Any) -> _Result:
        return await asyncio.wrap_future(self.thread.submit(work, *arguments))
