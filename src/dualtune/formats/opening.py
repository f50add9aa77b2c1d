"""Instance files, which may be gzipped."""

import gzip
import zlib
from pathlib import Path
from typing import Any

READ_ERRORS = (OSError, EOFError, zlib.error)


def opened(path: Path, mode: str, **settings: Any) -> Any:
    return (gzip.open if path.suffix.lower() == ".gz" else open)(path, mode, **settings)


def open_text(path: Path, **settings: Any) -> Any:
    """Bytes that are not UTF-8 stay visible as escapes, so different names stay different."""
    return opened(path, "rt", encoding="utf-8-sig", errors="backslashreplace", **settings)


def cause_of(error: Exception) -> str:
    """What went wrong, without the file's name that an OSError would repeat."""
    return getattr(error, "strerror", None) or str(error)
