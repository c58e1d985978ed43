"""Keeps concurrent requests in step, so that each part of the work is done for all of them in a row.

A whole request runs more code than a processor's caches and branch predictor hold, and one step of it does
not. A pause between steps costs a lone request a turn of the event loop, and saves a busy process a quarter.
"""

import asyncio
from functools import partial

next_step = partial(asyncio.sleep, 0)
