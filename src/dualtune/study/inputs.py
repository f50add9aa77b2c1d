"""From what the user names to the list of instances. All input is checked before long work."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dualtune.errors import InputError
from dualtune.families.protocol import Family, Hooks
from dualtune.formats.folders import instance_files
from dualtune.text import counted, listing

Inputs = Iterable[Any] | str | os.PathLike[str]


class Entry(NamedTuple):
    name: str
    fingerprint: str
    instance: Any


def collect(
    family: Family[Any], inputs: Inputs, duplicates: str | None, out: Path | None = None
) -> tuple[list[Entry], list[str]]:
    """The instances in the order of their hashes, and sentences on what was read and left out."""
    if duplicates not in (None, "keep", "drop"):
        raise InputError(f"duplicates must be keep or drop, not {duplicates!r}")
    if isinstance(inputs, str | os.PathLike):
        inputs = [inputs]
    keyed = isinstance(inputs, Mapping) or hasattr(inputs, "columns")  # keys would pass for paths
    if keyed or not isinstance(inputs, Iterable):
        raise InputError(
            f"the input must be a list of files or instances, not a {type(inputs).__name__}"
        )
    given = list(inputs)
    paths = [Path(item) for item in given if isinstance(item, str | os.PathLike)]
    files, remarks = instance_files(paths, Hooks(family).suffixes, out)
    named = list(Hooks(family).gather(files)) if files else []
    if named and (account := Hooks(family).describe([instance for _, instance in named])):
        remarks.insert(0, account)
    named += [
        _named(Hooks(family).accept(item), number)
        for number, item in enumerate(given)
        if not isinstance(item, str | os.PathLike)
    ]
    if not named:
        raise InputError("there is no instance to tune on")
    named = Hooks(family).drawn(named)
    entries = [
        Entry(name, Hooks(family).fingerprint(instance), instance) for name, instance in named
    ]
    entries = _settle_duplicates(family, sorted(entries, key=_by_hash), duplicates, remarks)
    return sorted(entries, key=_by_hash), remarks


def shuffled(entries: Sequence[Entry], seed: int) -> list[Entry]:
    # It picks the pilot. Its own stream keeps it independent of the signs that rademacher draws.
    order = np.random.default_rng([seed, 1]).permutation(len(entries))
    return [entries[index] for index in order]


def _by_hash(entry: Entry) -> tuple[str, str]:
    return entry.fingerprint, entry.name


def _named(instance: Any, number: int) -> tuple[str, Any]:
    name = getattr(instance, "name", None)
    return name if name and isinstance(name, str) else f"instance {number}", instance


def _settle_duplicates(
    family: Family[Any], entries: list[Entry], choice: str | None, remarks: list[str]
) -> list[Entry]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.fingerprint].append(entry)
    twins = [" = ".join(twin.name for twin in group[:4]) for group in groups.values() if group[1:]]
    if not twins:
        return entries
    if choice is None:
        raise InputError(
            f"identical instances: {listing(twins, 3)}. Give --duplicates drop if they are "
            "copies, or --duplicates keep if they are independent draws that happen to agree"
        )
    repeats = counted(len(entries) - len(groups), "repeated instance")
    verdict = "Kept as independent draws" if choice == "keep" else "Dropped as copies"
    remarks.append(f"{verdict}: {repeats} ({listing(twins, 3)}).")
    kept = [group[0] for group in groups.values()]
    if choice == "keep":
        for group in groups.values():
            for repeat, entry in enumerate(group[1:], 1):
                instance = Hooks(family).repeated(entry.instance, repeat)
                kept.append(Entry(entry.name, Hooks(family).fingerprint(instance), instance))
    return kept
