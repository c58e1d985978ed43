"""Removes an account and all that it holds."""

import time

import msgspec

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import Command, Database
from wellworn.adapters.redis.users.accounts import RELEASE_NAME
from wellworn.adapters.redis.users.imports import Imports
from wellworn.adapters.redis.users.profiles import Profile
from wellworn.adapters.redis.users.tracks import tracks_of


async def delete_account(database: Database, user: str, *, remember_for_s: int) -> None:
    """Their entries that are still in the log then find no account, and are dropped."""
    key = keys.account(user)
    while True:
        stamp, packed = await database.call("HMGET", key, "writes", "profile")
        if packed is None:
            return
        profile = msgspec.msgpack.decode(packed, type=Profile)
        if profile.self_registered:  # first, so that no request under way makes the account anew
            await database.call("SET", keys.name_left(profile.name), time.time(), "EX", remember_for_s)
        own = [*keys.of_user(user), keys.share(user), keys.suggested(user)]
        own += await Imports(database).all_keys(user)
        for track in await tracks_of(database, user):
            own += track.all_keys()
        writes: list[Command] = [("UNLINK", each) for each in own]
        writes.append(("SET", keys.departed(user), 1, "EX", remember_for_s))
        if await database.write_if(key, "writes", stamp, writes):
            await database.call("EVAL", RELEASE_NAME, 1, keys.USERS, profile.name, user)
