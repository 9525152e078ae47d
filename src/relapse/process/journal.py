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
    records = []
    with suppress(FileNotFoundError, EOFError, pickle.UnpicklingError):
        file = io.BytesIO(journal.read_bytes())
        while True:
            records.append(pickle.load(file))
    return tuple(records)
