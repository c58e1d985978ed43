"""Does again, on restored data, what the journal says was done after the backup."""

from collections.abc import Sequence

from wellworn.core.times import DAY_S
from wellworn.recording.events import AccountDeletion, Amendment
from wellworn.recording.journal import Edited, Erased, Note, Undone
from wellworn.recording.recorder import Recorder
from wellworn.recording.store import Store
from wellworn.settings import Settings


async def reapply_journal(store: Store, notes: Sequence[Note], settings: Settings, *, made_at: float) -> None:
    """Safe to repeat. No service may be running."""

    async def publish_nothing(changes: Sequence[tuple[str, bytes]]) -> None:
        """After a restore, readers start over."""

    recorder = Recorder(store, publish_nothing, settings.model_copy(update={"journal_file": None}))
    for note in notes:
        match note:
            case Amendment() | AccountDeletion():
                await recorder.record_all([note])
            # One from just before may have been under way. An older one may have been undone by an import.
            case Erased() if note.at > made_at - DAY_S:
                await recorder.eraser.erase_again(note)
            case Undone() if note.at > made_at - DAY_S:
                await recorder.undoer.undo(note)
            case Edited() if note.at > made_at:
                await store.edit_place(note.edit)
    if any(note.at > made_at for note in notes):
        await store.withhold_model()
