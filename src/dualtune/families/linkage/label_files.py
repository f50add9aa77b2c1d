"""Labels in a file of their own, beside the points."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from dualtune.formats.opening import COMPRESSIONS, uncompressed

SUFFIXES = (".labels", *(f".labels{version}" for version in range(10)))

_NAME = re.compile(r"(?i)(?P<stem>.+)(?P<mark>[._-])labels(?P<version>\d*)(\.(txt|csv|npy))?")


def find(points: Path, label: str | None) -> Path | None:
    """The file that `label` names, by path or by a tag such as labels1, or the usual one."""
    tags = ("labels0", "labels") if label is None else (label,)
    for parts in product(tags, "._-", ("", ".txt", ".csv", ".npy"), ("", *COMPRESSIONS)):
        tag, mark, suffix, packing = parts
        path = points.parent / f"{uncompressed(points).stem}{mark}{tag}{suffix}{packing}"
        if path.is_file():
            return path
    return Path(label) if label is not None and Path(label).is_file() else None


def marks_noise(path: Path) -> bool:
    """Numbered label files come from Gagolewski's benchmarks, where 0 is noise and no class."""
    name = _NAME.fullmatch(uncompressed(path).name)
    return bool(name and name["version"] and name["mark"] == ".")


def without_label_files(paths: Sequence[Path], label: str | None) -> list[Path]:
    stems = {path.parent / uncompressed(path).stem for path in paths}
    chosen = {found.resolve() for path in paths if label and (found := find(path, label))}

    def holds_labels(path: Path) -> bool:
        name = _NAME.fullmatch(uncompressed(path).name)
        if name and (name["mark"] == "." or path.parent / name["stem"] in stems):
            return True
        return bool(chosen) and path.resolve() in chosen

    return [path for path in paths if not holds_labels(path)]
