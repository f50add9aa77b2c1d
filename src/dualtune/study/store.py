"""A study of `tune` on disk, in format 1. See docs/studies.md."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dualtune.errors import InputError
from dualtune.storage import database
from dualtune.study import rows
from dualtune.study.data import Record, StudyData
from dualtune.study.manifest import Manifest
from dualtune.text import counted

FORMAT = 1


class Contents(NamedTuple):
    manifest: Manifest | None
    outcomes: dict[str, Record]  # by fingerprint
    damaged: list[int]  # the rows that fail their checksum


def read_study(path: str | os.PathLike[str]) -> StudyData:
    file = database.file_of(path)
    manifest, outcomes, damaged = _decoded(database.read(path, FORMAT))
    if manifest is None:
        raise InputError(f"{file}: the study is empty; run its tune command again")
    if damaged:
        raise InputError(
            f"{file}: the study is damaged in {counted(len(damaged), 'dual')}; run its tune "
            "command again to recompute just that part"
        )
    return manifest.study(outcomes)


class Writer:
    """Each call is one transaction, and is on disk when it returns."""

    def __init__(self, writer: database.Writer) -> None:
        self._writer, self.found = writer, _decoded(writer.found)

    def describe(self, manifest: Manifest) -> None:
        if manifest != self.found.manifest or self.found.damaged:
            self._writer.describe(manifest.to_json())
            self.found = self.found._replace(manifest=manifest, damaged=[])

    def add(self, records: Iterable[Record]) -> None:
        self._writer.add(map(rows.encode, records))
        self._writer.flush()


@contextmanager
def writing(folder: Path) -> Iterator[Writer]:
    with database.writing(folder, FORMAT) as writer:
        yield Writer(writer)


def _decoded(stored: database.Stored) -> Contents:
    manifest = None if stored.manifest is None else Manifest.from_json(stored.manifest)
    records = (rows.decode(*row) for row in stored.rows)
    # A retry comes later, and so supersedes its failure.
    return Contents(manifest, {record.fingerprint: record for record in records}, stored.damaged)
