"""Simulated phones that send two days of fixes, out of order and with repeats, until each is acknowledged."""

import random
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache

import httpx
import numpy as np

from tests.faults.stores import stored
from tests.instances import iso, wait_for
from tests.tracks import DAY, NOON
from wellworn.adapters.redis.users.accounts import user_of_token
from wellworn.simulation import simulate_day
from wellworn.tracking.fixes import E7

PHONES = 12
_FIXES_A_PIECE = 40
_RETRY_FOR_S = 150
_TRICKLE_S = 0.6  # between a phone's batches, so that they last as long as a fault does


@cache
def track_of(traveller):
    fixes = np.concatenate([simulate_day(traveller, NOON // DAY + day, seed=1)[0] for day in (0, 1)])
    return [
        {"time": iso(at), "lat": lat / E7, "lon": lon / E7, "accuracy_m": accuracy_m or None}
        for at, lat, lon, accuracy_m in fixes.tolist()
    ]


def persist(client, method, path, **options):
    """Retries as a phone does. Any refusal but "try again" is a failure."""

    def attempt():
        with suppress(httpx.TransportError):
            answer = client.request(method, path, **options)
            if answer.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                return answer.raise_for_status()
        time.sleep(0.2)
        return None

    return wait_for(attempt, _RETRY_FOR_S, f"{path} succeeding")


class Crowd:
    """The same travellers every time, under new accounts."""

    def __init__(self, instance):
        self.instance = instance
        self.users = [instance.add_user(secrets.token_hex(8)) for _ in range(PHONES)]
        self.ids = [user_of_token(user.token) for user in self.users]
        self.acknowledged = []  # the size of each batch
        self.slow = threading.Event()
        self._abandoned = False

    def send_undisturbed(self):
        for traveller, user in enumerate(self.users):
            assert user.ingest.post("/v1/fixes", json={"fixes": track_of(traveller)}).status_code == 200

    @contextmanager
    def streaming(self, seed):
        """Leaves once all is acknowledged."""
        with ThreadPoolExecutor(PHONES) as pool:
            phones = [pool.submit(self._stream, number, seed) for number in range(PHONES)]
            try:
                yield
            except BaseException:
                self._abandoned = True
                raise
            self.slow.clear()
            for phone in phones:
                phone.result()

    def share_acknowledged(self):
        return sum(self.acknowledged) / sum(len(track_of(number)) for number in range(PHONES))

    def _stream(self, traveller, seed):
        rng, track = random.Random(f"{seed} {traveller}"), track_of(traveller)
        pieces = [track[at : at + _FIXES_A_PIECE] for at in range(0, len(track), _FIXES_A_PIECE)]
        for _ in range(3):
            pieces.insert(rng.randrange(len(pieces)), pieces.pop(rng.randrange(len(pieces))))
            pieces.insert(rng.randrange(len(pieces)), rng.choice(pieces))
        while pieces and not self._abandoned:
            count = 1 if self.slow.is_set() else rng.randint(1, 6)
            batch, pieces = [fix for piece in pieces[:count] for fix in piece], pieces[count:]
            persist(self.users[traveller].ingest, "POST", "/v1/fixes", json={"fixes": batch})
            self.acknowledged.append(len(batch))
            if self.slow.is_set():
                time.sleep(rng.uniform(0, 2 * _TRICKLE_S))

    def outcome(self):
        """Once all is processed. Place ids and names are left out, as they depend on the model."""
        persist(self.instance.admin.ingest, "POST", "/v1/flush")
        return {
            "stored": stored(self.instance, self.ids),
            "stays": [
                [
                    _pick(stay, "arrived", "left", "fixes", "inferred")
                    for stay in user.properties("/v1/me/stays")
                ]
                for user in self.users
            ],
            "trips": [
                [
                    (trip["started"], trip["ended"], len(trip["stays"]))
                    for trip in user.properties("/v1/me/trips")
                ]
                for user in self.users
            ],
        }


def _pick(properties, *names):
    return tuple(properties[name] for name in names)
