"""An instance's data folder: its secrets, its address, and the lock that keeps a second instance out."""

import fcntl
import json
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import get_args

from wellworn.errors import InvalidInput
from wellworn.settings import StoreName

_LOCK_PATIENCE_S = 3  # for the children of an instance that was just killed


@dataclass(frozen=True)
class Addresses:
    url: str
    ingest_url: str
    others: dict[str, str] = field(default_factory=dict)  # by service, for health checks and metrics


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._addresses, self._servers = self.path / "instance.json", self.path / "servers.json"
        self.journal = self.path / "journal.sqlite"
        self.restoring = self.path / "restoring"  # there while the store cannot say so itself
        self.lock: tuple[int, ...] = ()  # its descriptor, while held

    @contextmanager
    def locked(self, *, to_restore: bool = False) -> Iterator[None]:
        """Children inherit the lock, and hold the folder while they live."""
        self._refuse_foreign()
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / "lock").open("w") as lock:
            deadline = time.monotonic() + _LOCK_PATIENCE_S
            while not _try_lock(lock.fileno(), fcntl.LOCK_EX):
                if time.monotonic() > deadline:
                    raise InvalidInput(
                        f"an instance is already running on {self.path}; stop it, or give another --data"
                    )
                time.sleep(0.1)
            try:
                self._withdraw()
                if self.restoring.exists() and not to_restore:
                    raise InvalidInput(
                        f"a restore into {self.path} did not finish; run `wellworn restore --replace` again"
                    )
                self.lock = (lock.fileno(),)
                yield
            finally:
                self.lock = ()
                self._withdraw()

    def _refuse_foreign(self) -> None:
        """The servers' subfolders have common names, and what is in them gets overwritten or removed."""
        if not any((self.path / name).exists() for name in ("lock", "admin.token")):
            for name in (*get_args(StoreName), "kafka"):
                if any((self.path / name).glob("*")):
                    raise InvalidInput(
                        f"{self.path} is not a data folder, and its {name}/ would be overwritten; "
                        "give another --data"
                    )

    def _withdraw(self) -> None:
        self._addresses.unlink(missing_ok=True)
        self._servers.unlink(missing_ok=True)

    def private(self, name: str) -> Path:
        """A subfolder that only this user can enter."""
        folder = self.path / name
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def store(self) -> StoreName | None:
        """The one whose files are here, in the subfolder of its name."""
        return next((name for name in get_args(StoreName) if (self.path / name).exists()), None)

    def admin_token(self, chosen: str | None = None) -> str:
        """The one that the operator has `chosen`, or else the folder's own, which is made once."""
        path = self.path / "admin.token"
        if chosen or not path.exists():
            _write_private(path, f"{chosen or secrets.token_hex(24)}\n")
        if not re.fullmatch("[ -~]{16,}", token := path.read_text(errors="replace").strip()):
            raise InvalidInput(f"{path} must hold 16 or more ASCII characters; remove it to have one made")
        return token

    def announce(self, addresses: Addresses) -> None:
        _write_private(self._addresses, json.dumps(asdict(addresses)))

    def announce_servers(self, settings: dict[str, str]) -> None:
        _write_private(self._servers, json.dumps(settings))

    def servers(self) -> dict[str, str]:
        """The settings that reach the private servers of the running instance."""
        settings: dict[str, str] = json.loads(self._servers.read_text())
        return settings

    def is_running(self) -> bool:
        # A killed instance leaves its address behind, and whatever listens there now must not get the token.
        if not self._addresses.exists():
            return False
        with (self.path / "lock").open() as lock:
            return not _try_lock(lock.fileno(), fcntl.LOCK_SH)

    def addresses(self) -> Addresses:
        if self.is_running():
            return Addresses(**json.loads(self._addresses.read_text()))
        raise InvalidInput(
            f"no instance is running on {self.path}. Start one with `wellworn up`, name another with --data, "
            "or set WELLWORN_URL and WELLWORN_TOKEN"
        )


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".draft")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
