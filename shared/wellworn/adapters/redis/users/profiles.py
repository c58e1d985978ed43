"""What an account holds of its tokens and choices, and how an amendment changes that.

Amendments are applied at once and again from the log, so they come twice and out of order. The newest wins.
"""

import hashlib
from typing import Literal

import msgspec
from msgspec.structs import asdict, replace

from wellworn.core.opinions import MAX_OPINIONS, Opinion, opinion_key
from wellworn.geo import Circle
from wellworn.recording.events import Amendment, FullToken

TokenKind = Literal["full", "send"]

MAX_FULL_TOKENS = 20
_WITHDRAWALS_KEPT = 1000  # far more than a user makes before the log has caught up


class Profile(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Every request reads it, so it stays small."""

    name: str
    token_hash: bytes  # of the first full token, or its replacement. Empty if there is none
    more_tokens: tuple[FullToken, ...] = ()
    send_token_hashes: tuple[bytes, ...] = ()  # one for each time that a phone was set up
    listed: bool = False  # among the experts
    shares: bool = True  # False keeps every stay out of the shared model
    private_zones: tuple[Circle, ...] = ()
    self_registered: bool = False  # through an app's login, and not by the admin
    lists_stamp: bytes = b""  # differs whenever the account's `Lists` do
    set_at: dict[str, float]  # by field, so that replaying an old amendment undoes no newer one

    @property
    def created_at(self) -> float:
        return self.set_at["name"]

    @property
    def full_tokens(self) -> tuple[FullToken, ...]:
        first = FullToken(self.token_hash, self.set_at.get("token_hash", self.created_at))
        return (first, *self.more_tokens) if self.token_hash else self.more_tokens

    def kind_of(self, token: str) -> TokenKind | None:
        return self.kind_of_hash(hash_token(token))

    def kind_of_hash(self, given: bytes) -> TokenKind | None:
        """Hashes are compared, so the time that takes tells nothing about a token."""
        if given == self.token_hash:
            return "full"
        if given in self.send_token_hashes:
            return "send"
        return "full" if any(given == each.hash for each in self.more_tokens) else None


class Lists(msgspec.Struct, frozen=True):
    """What is too long for the profile."""

    opinions: dict[str, tuple[float, Opinion]] = {}  # by key, oldest first, each with when it was set
    withdrawn: dict[str, float] = {}  # the key of an opinion or the id of a token, to when it went


def hash_token(token: str) -> bytes:
    # A token holds 128 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).digest()


def amended(profile: Profile, lists: Lists, amendment: Amendment) -> tuple[Profile, Lists]:
    at = amendment.at
    newer = {
        field: value
        for field, value in asdict(amendment).items()
        if hasattr(profile, field) and value is not None and at > profile.set_at.get(field, 0)
    }
    set_at = profile.set_at | dict.fromkeys(newer, at)
    added, held = amendment.one_more_send_token_hash, profile.send_token_hashes
    if added and added not in held and at > set_at.get("send_token_hashes", 0):
        newer["send_token_hashes"] = (*held, added)
    lists = _amended_lists(lists, amendment)
    profile = replace(profile, **newer, set_at=set_at)
    return _with_tokens(profile, amendment.one_more_token, lists.withdrawn), lists


def _amended_lists(lists: Lists, amendment: Amendment) -> Lists:
    at, opinions, withdrawn = amendment.at, dict(lists.opinions), dict(lists.withdrawn)

    def is_newest(key: str) -> bool:
        return at > (opinions[key][0] if key in opinions else withdrawn.get(key, 0))

    for key in filter(is_newest, amendment.withdrawn or ()):
        opinions.pop(key, None)
        withdrawn[key] = at
    for opinion in amendment.opinions or ():
        if is_newest(key := opinion_key(opinion.id)) and (key in opinions or len(opinions) < MAX_OPINIONS):
            withdrawn.pop(key, None)
            opinions[key] = at, opinion
    return Lists(
        dict(sorted(opinions.items(), key=lambda item: (item[1][1].at, item[1][0]))),
        dict(sorted(withdrawn.items(), key=lambda item: item[1])[-_WITHDRAWALS_KEPT:]),
    )


def _with_tokens(profile: Profile, added: FullToken | None, withdrawn: dict[str, float]) -> Profile:
    """Replacing the first token ends all that are older."""
    replaced_at = profile.set_at.get("token_hash", 0)
    tokens = dict.fromkeys((*profile.more_tokens, added) if added else profile.more_tokens)
    kept = tuple(each for each in tokens if each.at > replaced_at and each.id not in withdrawn)
    first = b"" if FullToken(profile.token_hash, 0).id in withdrawn else profile.token_hash
    return replace(profile, token_hash=first, more_tokens=kept[:MAX_FULL_TOKENS])
