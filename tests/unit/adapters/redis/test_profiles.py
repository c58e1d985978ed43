import time
from itertools import permutations

import pytest

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.redis.users.profiles import Lists, Profile, amended
from wellworn.core.opinions import MAX_OPINIONS, Opinion, opinion_key
from wellworn.mining.rules import NEWCOMER_S
from wellworn.recording.events import Amendment, FullToken
from wellworn.recording.journal import Journal
from wellworn.tracking.packed_stays import join_records

USER = "0" * 16
TABLET, LAPTOP, OLD = FullToken(b"tablet", 5), FullToken(b"laptop", 6), FullToken(b"old", 1)
OPINIONS = [
    Amendment(user=USER, at=1, opinions=(Opinion("cafe", "saved", 1), Opinion("clinic", "saved", 1))),
    Amendment(user=USER, at=2, withdrawn=(opinion_key("cafe"), opinion_key("clinic"))),
    Amendment(user=USER, at=3, opinions=(Opinion("cafe", "dismissed", 3),)),
]
TOKENS = [
    *(Amendment(user=USER, at=each.at, one_more_token=each) for each in (OLD, TABLET, LAPTOP)),
    Amendment(user=USER, at=4, token_hash=b"new"),
    Amendment(user=USER, at=7, withdrawn=(TABLET.id,)),
]


def after(amendments):
    profile, lists = Profile(name="ana", token_hash=b"first", set_at={"name": 0}), Lists()
    for amendment in amendments:
        profile, lists = amended(profile, lists, amendment)
    return [each.hash for each in profile.full_tokens], [each for _, each in lists.opinions.values()]


def test_neither_order_nor_repetition_changes_tokens_or_opinions():
    for order in permutations(TOKENS):
        assert after(order * 2)[0] == after(order)[0] == [b"new", b"laptop"]
    for order in permutations(OPINIONS):
        assert after(order * 2)[1] == after(order)[1] == [Opinion("cafe", "dismissed", 3)]


def test_opinions_stop_at_their_limit():
    many = tuple(Opinion(str(n), "saved", 1) for n in range(MAX_OPINIONS + 5))
    assert len(after([Amendment(user=USER, at=1, opinions=many)])[1]) == MAX_OPINIONS


async def test_the_journal_brings_a_backup_up_to_date_and_names_no_forgotten_place(tmp_path):
    journal = Journal(tmp_path / "journal")
    for amendment in TOKENS + OPINIONS:
        await journal.note(amendment)
    assert after([*TOKENS[:2], OPINIONS[0], *journal.read()]) == after(TOKENS + OPINIONS)
    assert b"clinic" not in (tmp_path / "journal").read_bytes()


@pytest.mark.parametrize(
    ("self_registered", "age_s", "counts"),
    [(False, 0, True), (True, NEWCOMER_S - 60, False), (True, NEWCOMER_S + 60, True)],
)
def test_an_account_that_anybody_could_make_counts_only_once_it_is_old_enough(self_registered, age_s, counts):
    made = {"name": time.time() - age_s}
    profile = Profile(name="ana", token_hash=b"", listed=True, self_registered=self_registered, set_at=made)
    traveller = Account(USER, 1, profile, b"").as_traveller(join_records([]))
    assert (traveller.listed, not traveller.private_zones) == (counts, counts)
