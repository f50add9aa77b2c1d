"""Labels as class numbers: from a column, from a file beside the points, or from memory."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualtune.errors import InputError
from dualtune.formats.npy import read_npy
from dualtune.formats.opening import COMPRESSIONS, format_suffix, read_text, uncompressed
from dualtune.formats.rows import filled_lines
from dualtune.formats.sheet import MOST_BYTES, Sheet, sheet_of
from dualtune.formats.spelled_numbers import is_number
from dualtune.text import printable

NOISE = -1
MISSING = {"?", "na", "n/a", "#n/a", "nan", "null"}

_NAME = re.compile(r"(?i)(?P<stem>.+)(?P<mark>[._-])labels(?P<version>\d*)(\.(txt|csv|npy))?")


def find_label_file(points: Path, label: str | None) -> Path | None:
    """The file that `label` names, by path or by a tag such as labels1, or the usual one."""
    tags = ("labels0", "labels") if label is None else (label,)
    kinds = "", ".txt", ".csv", ".npy"
    for tag, mark, suffix, packing in product(tags, "._-", kinds, ("", *COMPRESSIONS)):
        path = points.parent / f"{uncompressed(points).stem}{mark}{tag}{suffix}{packing}"
        if path.is_file():
            return path
    return Path(label) if label is not None and Path(label).is_file() else None


def without_label_files(paths: Sequence[Path], label: str | None) -> list[Path]:
    stems = {path.parent / uncompressed(path).stem for path in paths}
    found = (find_label_file(path, label) for path in paths if label)
    chosen = {path.resolve() for path in found if path}

    def holds_labels(path: Path) -> bool:
        name = _NAME.fullmatch(uncompressed(path).name)
        if name and (name["mark"] == "." or path.parent / name["stem"] in stems):
            return True
        return bool(chosen) and path.resolve() in chosen

    return [path for path in paths if not holds_labels(path)]


def read_label_file(path: Path, notes: list[str]) -> NDArray[np.int64]:
    # Numbered label files come from Gagolewski's benchmarks, where 0 is noise and no class.
    name = _NAME.fullmatch(uncompressed(path).name)
    noisy = bool(name and name["version"] and name["mark"] == ".")
    if format_suffix(path) == ".npy":
        labels = checked_labels(str(path), read_npy(path), 0 if noisy else None)
    else:
        labels = labels_in(_label_sheet(path), 0, noisy, notes)
    if (labels == NOISE).any():
        notes.append("Points with the label 0 are noise: they are clustered, but never counted.")
    return labels


def _label_sheet(path: Path) -> Sheet:
    rows = [(number, [line]) for number, line in filled_lines(read_text(path, MOST_BYTES), "#")]
    if len(rows) == 1:
        rows = [(rows[0][0], [cell]) for cell in re.split(r"[,;\s]+", rows[0][1][0])]
    titled = bool(rows) and rows[0][1][0].strip('"').lower() in ("label", "labels", "class")
    table = all(re.match(r'("[^"]*"|[^",;\t]*)[,;\t]\s*\S', line) for _, (line,) in rows)
    for number, (line,) in rows:
        if table or re.match(r'"?[-.\d]*"?[,;\t]\s*\S', line):
            raise InputError(f"{path}, row {number}: a label file has one label a line")
    return sheet_of(path, [], rows[titled:])


def labels_in(sheet: Sheet, column: int, noisy: bool, notes: list[str]) -> NDArray[np.int64]:
    texts = sheet.texts(column)
    names = {text: _plain_text(text) for text in dict.fromkeys(texts)}
    known = set(names.values())
    for text, name in names.items():
        if name.lower() in MISSING:
            raise sheet.error(texts.index(text), f"the label is missing ({text})")
        # "b # checked" is b with a comment, but "Team # 1" may be a label of its own.
        bare = re.split(r" [#%] ", name)[0]
        # 1 and 1.0 are one class, but long codes keep all their digits.
        names[text] = _plain_number(bare if bare in known or is_number(bare) else name)
    spellings = {text.casefold(): text for text in names}
    for text in names:
        if names[twin := spellings[text.casefold()]] != names[text]:
            notes.append(f"The labels {printable(text)} and {printable(twin)} are two classes.")
            break
    return class_numbers(np.array([names[text] for text in texts]), "0" if noisy else None)


def _plain_text(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _plain_number(text: str) -> str:
    if re.fullmatch(r"[-+]?\d{1,15}([.,]0*|\.\d*[eE][-+]?\d{1,2})?", text):
        return f"{float(text.replace(',', '.')) + 0.0:.15g}"
    return text


def class_numbers(labels: NDArray[Any], noise: Any = None) -> NDArray[np.int64]:
    given = labels.tolist()
    classes = [label for label in dict.fromkeys(given) if label != noise]
    numbers = {label: number for number, label in enumerate(classes)} | {noise: NOISE}
    return np.fromiter(map(numbers.__getitem__, given), np.int64, len(given))


def checked_labels(source: str, labels: ArrayLike, noise: Any = None) -> NDArray[np.int64]:
    given = np.asarray(labels)
    if given.ndim != 1 and given.shape[1:] != (1,):
        raise InputError(f"{source}: the labels must be a list, but have the shape {given.shape}")
    for index, label in enumerate(given.ravel().tolist()):
        # pandas' NA is no more equal to itself than NaN is, but it says so with another NA.
        if label is None or (label == label) is not True:
            raise InputError(f"{source}: the label of point {index + 1} is missing")
    if given.dtype.kind in "UO":
        plain = [unicodedata.normalize("NFC", x) if isinstance(x, str) else x for x in given.flat]
        given = np.fromiter(plain, object)
    return class_numbers(given.ravel(), noise)
