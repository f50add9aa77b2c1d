"""Output files that are either whole or as they were."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from dualtune.errors import InputError

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def check_suffix(path: Path, suffixes: Sequence[str]) -> None:
    """Besides naming the format, this keeps a slip from overwriting a study."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path`, which takes its place if the block succeeds."""
    draft = path.with_name(f".dualtune-{os.urandom(6).hex()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()
