"""What no restore may undo, in a file apart from Redis: deletions, tokens, choices and edits of places.

It has no name, and no position of anything deleted. Of an account that is gone it keeps the random id alone.
"""

import asyncio
import hashlib
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import msgspec

from wellworn.core.catalog import PlaceEdit
from wellworn.core.opinions import opinion_key
from wellworn.core.versions import FORMAT, refuse_newer
from wellworn.errors import InvalidInput, Unavailable
from wellworn.recording.events import AccountDeletion, Amendment

_ACCOUNT_DELETED = "departure"
_NO_USER = ""
_NO_SUBJECTS = ("user", "at", "one_more_send_token_hash", "one_more_token", "opinions", "withdrawn")
_PREPARE = """
CREATE TABLE IF NOT EXISTS notes (user TEXT, subject TEXT, at REAL, note BLOB, PRIMARY KEY (user, subject));
CREATE TABLE IF NOT EXISTS journal (one INTEGER PRIMARY KEY, format INTEGER, begun_at REAL);
"""
_NOTE = f"""
INSERT INTO notes SELECT :user, :subject, :at, :note
WHERE NOT EXISTS (SELECT 1 FROM notes WHERE user = :user AND subject = '{_ACCOUNT_DELETED}')
ON CONFLICT (user, subject) DO UPDATE SET at = :at, note = :note WHERE :at >= at
"""


class Erased(msgspec.Struct, frozen=True, kw_only=True, tag=str.lower):
    """What an erasure took, without where it was."""

    user: str
    at: float
    spans: dict[int, list[tuple[int, int]]]  # by track, when its fixes and stays were
    given: list[str]  # the digests of check-ins and ready-made stays
    kept: list[tuple[int, int]] = []  # when what remains of those stays was


class Undone(msgspec.Struct, frozen=True, kw_only=True, tag=str.lower):
    """What the undoing of an import took, without where it was."""

    user: str
    at: float
    receipt: str
    stays: list[bytes] = []  # digests
    minutes: dict[int, dict[int, bytes]] = {}  # by track and day, those that were left without a fix


class Edited(msgspec.Struct, frozen=True, kw_only=True, tag=str.lower):
    at: float
    edit: PlaceEdit


Note = Amendment | AccountDeletion | Erased | Undone | Edited
_NOTE_DECODER: msgspec.msgpack.Decoder[Note] = msgspec.msgpack.Decoder(Note)


class Journal:
    """Several processes may share one. Without a path, it keeps nothing."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self.begun_at: float | None = None  # it knows nothing of earlier changes
        if path:
            with _refusing(path), self._opened(path) as journal:
                journal.executescript(_PREPARE)
                journal.execute("INSERT OR IGNORE INTO journal VALUES (1, ?, ?)", (FORMAT, time.time()))
                found, self.begun_at = journal.execute("SELECT format, begun_at FROM journal").fetchone()
            refuse_newer(f"the journal {path}", found)

    async def note(self, note: Note) -> None:
        """Returns once it is on disk. It replaces an older note on the same subject."""
        if self._path:
            try:
                await asyncio.to_thread(self._write, self._path, note)
            except (sqlite3.Error, OSError) as error:
                raise Unavailable(f"the journal cannot be written now ({error})") from None

    def read(self) -> list[Note]:
        if not self._path:
            return []
        with _refusing(self._path), self._opened(self._path) as journal:
            rows = journal.execute("SELECT note FROM notes ORDER BY at, rowid")
            return [_NOTE_DECODER.decode(packed) for (packed,) in rows]

    def _write(self, path: Path, note: Note) -> None:
        user = _NO_USER if isinstance(note, Edited) else note.user
        with self._opened(path) as journal:
            if isinstance(note, AccountDeletion):
                journal.execute("DELETE FROM notes WHERE user = ?", (user,))
            for subject, part in _by_subject(note):
                packed = msgspec.msgpack.encode(part)
                journal.execute(_NOTE, {"user": user, "subject": subject, "at": note.at, "note": packed})

    @staticmethod
    @contextmanager
    def _opened(path: Path) -> Iterator[sqlite3.Connection]:
        if not path.exists():
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path)) as journal:
            journal.execute("PRAGMA secure_delete = ON")  # overwrites what is replaced
            journal.execute("PRAGMA synchronous = EXTRA")
            with journal:
                yield journal


def _by_subject(note: Note) -> Iterator[tuple[str, Note]]:
    match note:
        case AccountDeletion():
            yield _ACCOUNT_DELETED, note
        case Edited():
            yield note.edit.id, note
        case Undone():
            yield f"import:{note.receipt}", note
        case Erased():
            if note.given or note.spans:  # applied again at its place in the log, it may take more
                yield hashlib.sha256(msgspec.msgpack.encode(note)).hexdigest(), note
        case Amendment():
            part = partial(Amendment, user=note.user, at=note.at)
            for field, value in msgspec.structs.asdict(note).items():
                if value is not None and field not in _NO_SUBJECTS:
                    yield field, part(**{field: value})
            if token := note.one_more_token:
                yield token.id, part(one_more_token=token)
            for opinion in note.opinions or ():
                yield opinion_key(opinion.id), part(opinions=(opinion,))
            for key in note.withdrawn or ():  # takes the place of the note that made it
                yield key, part(withdrawn=(key,))


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        raise Unavailable(f"the journal {path} cannot be used: {error}") from None
    except (sqlite3.DatabaseError, msgspec.DecodeError):
        raise InvalidInput(
            f"the journal {path} is damaged. Remove it to go on, and make a new backup: restoring an older "
            "one would bring back what was deleted since"
        ) from None
