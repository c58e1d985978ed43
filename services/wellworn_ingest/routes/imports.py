"""History in bulk, as `wellworn import` sends it."""

from typing import Annotated

import msgspec
import numpy as np
from fastapi import APIRouter, Path, Request, Response

from wellworn.errors import InvalidInput
from wellworn.events import MAX_PARCEL_BYTES, Parcel
from wellworn.tracking.fixes import FIX
from wellworn.tracking.stays import STAY
from wellworn.web.auth import Caller, Me
from wellworn.web.bodies import read_body
from wellworn_ingest.intake import Outcome, Report, TheIntake

router = APIRouter(tags=["importing"])

Receipt = Annotated[str, Path(pattern=r"^[0-9a-f]{8,32}$", description="Any random name for this import")]


@router.post("/v1/imports/{receipt}", include_in_schema=False)
async def post_parcel(receipt: Receipt, request: Request, account: Me, intake: TheIntake) -> Outcome:
    try:
        parcel = msgspec.msgpack.decode(await read_body(request, MAX_PARCEL_BYTES), type=Parcel)
        fixes, stays = np.frombuffer(parcel.packed_fixes, FIX), np.frombuffer(parcel.packed_stays, STAY)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"body: not a parcel of this release of `wellworn import`: {error}") from None
    report = Report(parcel.device, fixes, stays, parcel.check_ins)
    return await intake.take(account, report, app="import", receipt=receipt)


@router.get("/v1/imports/{receipt}", include_in_schema=False)
async def get_tally(receipt: Receipt, account: Me, intake: TheIntake) -> dict[str, int]:
    return await intake.histories.tally(account.id, receipt)


@router.post("/v1/flush", status_code=204, summary="Wait until all that was accepted so far is processed")
async def flush(_: Caller, intake: TheIntake) -> Response:
    """Answers 503 if processing has stopped. An embedded instance never needs to wait."""
    await intake.caught_up()
    return Response(status_code=204)
