"""Which instances the search may run, which confirm its choice, and with which seeds.

The division depends on the seed and on the contents of all instances, never on names or results.
"""

import hashlib
import math
import os
from collections.abc import Sequence
from typing import NamedTuple

from dualtune.configuring.record import Draw, Look, Record, Setup
from dualtune.inputs import grouped
from dualtune.targets.protocol import Instance

USUAL_PAIRS, MOST_PAIRS = 30, 200
FEWEST_PAIRS = 11  # the pairs that a proof takes at the default δ
_FEWEST_TO_DIVIDE = 15


class Split(NamedTuple):
    instances: list[Instance]
    held_out: int
    over_seeds: bool
    salt: str


def distinct(
    instances: Sequence[Instance], duplicates: str | None
) -> tuple[list[Instance], list[str]]:
    """The instances that count, and a sentence on those that are identical."""
    groups, repeats = grouped(sorted(instances, key=lambda each: each.name), duplicates)
    dropped = repeats and duplicates == "drop"
    return [group[0] for group in groups] if dropped else list(instances), repeats


def split(
    instances: Sequence[Instance], test: Sequence[Instance], seed: int, *, search: bool
) -> Split:
    prints = sorted(each.fingerprint for each in [*instances, *test])
    # Identical instances allow few shuffles, and a fixed one of them could be an unfair one.
    entropy = os.urandom(16).hex() if len(set(prints)) < len(prints) else ""
    salt = hashlib.sha256(repr([seed, prints, entropy]).encode()).hexdigest()[:32]

    def shuffled(group: Sequence[Instance]) -> list[Instance]:
        ordered = sorted(group, key=lambda each: each.fingerprint)
        places = sorted(range(len(group)), key=lambda place: _number(salt, "order", place))
        return [ordered[place] for place in places]

    count = len(prints)
    if not search:
        return Split(shuffled([*instances, *test]), count, count < FEWEST_PAIRS, salt)
    if test:
        few = len(test) < FEWEST_PAIRS
        return Split(shuffled(instances) + shuffled(test), len(test), few, salt)
    held_out = min(MOST_PAIRS, max(count // 2, min(USUAL_PAIRS, 2 * count // 3)))
    few = count < _FEWEST_TO_DIVIDE
    return Split(shuffled(instances), 0 if few else max(held_out, FEWEST_PAIRS), few, salt)


def search_instances(setup: Setup) -> int:
    return len(setup.instances) - setup.held_out


def search_draw(setup: Setup, number: int) -> Draw:
    """The search goes round its instances, with a new seed each time."""
    count = search_instances(setup) or len(setup.instances)
    return Draw(number % count, _seed(setup.salt, "search", number))


def round_size(setup: Setup) -> int:
    """A few instances are run in rounds, so that none is left out or counts twice."""
    return (setup.held_out or len(setup.instances)) if setup.over_seeds else 1


def confirming_draws(
    record: Record, choice: str, count: int, look: Look | None = None
) -> list[Draw]:
    """At least so many draws that the search never ran, for a new look or to extend the last."""
    setup, label = record.setup, f"{len(record.looks) - (look is not None)} {choice}"
    total, size = len(setup.instances), round_size(setup)
    places = list(range(total - 1, total - 1 - (setup.held_out or total), -1))
    if setup.over_seeds:
        places *= math.ceil(count / size)
    else:  # those that no earlier choice has run come first
        baseline = record.baseline
        used = {m.instance for m in record.measurements if m.configuration != baseline}
        places = sorted(places, key=used.__contains__)[:count]
    return [Draw(place, _seed(setup.salt, label, number)) for number, place in enumerate(places)]


def baseline_first(setup: Setup, draw: Draw) -> bool:
    return _number(setup.salt, "first", *draw) % 2 == 0


def _seed(*parts: object) -> int:
    return 1 + _number(*parts) % (2**31 - 2)


def _number(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8], "big")
