"""This module keeps the journal, in which a run's processes write what they do as pickles."""

import io
import pickle
from contextlib import suppress
from pathlib import Path


def append(journal: str, record: object) -> None:
    """Adds a record in one write to the file's end, so that threads and processes need no lock."""
    with open(journal, "ab", buffering=0) as file:  # noqa: PTH123
        pickled = pickle.dumps(record, protocol=5)
        if file.write(pickled) < len(pickled):
            raise OSError("No space left on device")


def read(journal: Path) -> tuple[object, ...]:
    """Returns the records. A record that a kill cut short is left out."""
    return read_on(journal, 0)[0]


def read_on(journal: Path, start: int) -> tuple[tuple[object, ...], int]:
    """Returns the whole records from this byte on, and the byte at which the next one begins."""
    records, length = [], 0
    with (
        suppress(FileNotFoundError, EOFError, pickle.UnpicklingError),
        journal.open("rb") as opened,
    ):
        opened.seek(start)
        file = io.BytesIO(opened.read())
        while True:
            records.append(pickle.load(file))
            length = file.tell()
    return tuple(records), start + length
