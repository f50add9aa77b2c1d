"""A built-in space and its starts, fitted to the installed solver and to the baseline's runs."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from dualtune.space.parameters import Choice, Configuration, Formula, Value
from dualtune.space.space import Space
from dualtune.targets.protocol import Advice
from dualtune.targets.run import Run
from dualtune.targets.solvers.bottleneck import Bottleneck, bottlenecks
from dualtune.targets.solvers.options import SolverOptions

BOTH = (False, True)

_MOST_STARTS = 12
_MOST_CHANGES = 10  # people trust a short file
_BEFORE_ANY_RUN = {Bottleneck.ROOT: 0.4, Bottleneck.TREE: 0.35, Bottleneck.LP: 0.25}
_LEAST_SHARES = {Bottleneck.ROOT: 0.05, Bottleneck.TREE: 0.05}


class Offer(NamedTuple):
    """An option's values beside its default, and its weights. 0 says that it cannot matter."""

    values: Sequence[Value]
    mip: float
    lp: float = 0.0
    ordered: bool = False
    unless_off: str | None = None  # an option that makes this one pointless when it is off
    needs: str | None = None  # a count, such as "quadratic", without which it cannot matter
    shortcuts: Sequence[Value] = ()  # values that switch off a stage which hard models may need


@dataclass(frozen=True)
class Repertoire:
    """No offer is a gap, a tolerance or a limit on the solve."""

    offers: Mapping[str, Offer]
    # The changes that often help against each bottleneck, best first. Any may be missing.
    starts: Mapping[Bottleneck, Sequence[Configuration]]

    def space(self, known: SolverOptions, kept: Set[str]) -> Space:
        """Without the options that are kept, and without what the installed version lacks."""
        return Space(self._parameters(known, kept))

    def _parameters(self, known: SolverOptions, kept: Set[str]) -> Iterator[Choice]:
        for name, offer in self.offers.items():
            if name in kept or (name not in known.defaults and not known.synonym(name)):
                continue
            default = known.defaults[name]
            accepted = [known.stored(name, value) for value in offer.values]
            values: list[Any] = [v for v in dict.fromkeys([default, *accepted]) if v is not None]
            if len(values) > 1:
                switch = offer.unless_off
                yield Choice(
                    name=name,
                    default=default,
                    values=tuple(sorted(values) if offer.ordered else values),
                    ordered=offer.ordered,
                    weight=max(offer.mip, offer.lp),
                    condition=_not_off(switch) if switch and switch not in kept else None,
                )

    def advice(
        self,
        runs: Sequence[Run],
        limit: float,
        space: Space,
        baseline: Configuration,
        kept: Set[str],
    ) -> Advice:
        shares = bottlenecks(runs, limit) or _BEFORE_ANY_RUN
        weights = {
            name: 0.0 if name in kept else self._weight(name, shares, runs, parameter.weight)
            for name, parameter in space.parameters.items()
        }
        starts: list[Configuration] = []
        for start in self._in_turn(shares):
            allowed = {
                name: value
                for name, value in start.items()
                if weights.get(name) and space.parameters[name].holds(value)
            }
            whole = space.active(baseline | allowed)
            changes = {n: v for n, v in allowed.items() if n in whole and baseline.get(n) != v}
            if changes and changes not in starts and not space.forbids(whole):
                starts.append(changes)
        return Advice(
            starts=starts[:_MOST_STARTS],
            weights=weights,
            most_changes=_MOST_CHANGES,
            shortcuts={name: offer.shortcuts for name, offer in self.offers.items()},
        )

    def _weight(
        self, name: str, shares: Mapping[Bottleneck, float], runs: Sequence[Run], stated: float
    ) -> float:
        """An option counts up to twice as much where the starts that apply use it."""
        if not (offer := self.offers.get(name)):
            return stated
        if offer.needs and not any(run.counts.get(offer.needs) for run in runs):
            return 0.0
        return sum(
            share
            * (offer.lp if each is Bottleneck.LP else offer.mip)
            * (1 + any(name in start for start in self.starts.get(each, ())))
            for each, share in shares.items()
        )

    def _in_turn(self, shares: Mapping[Bottleneck, float]) -> list[Configuration]:
        """Each bottleneck gets turns in proportion to its share, and those for speed fill up."""
        if set(shares) != {Bottleneck.LP}:
            shares = {**shares, **{e: max(shares.get(e, 0), s) for e, s in _LEAST_SHARES.items()}}
        turns = [
            ((rank + 0.5) / share, start)
            for each, share in shares.items()
            for rank, start in enumerate(self.starts.get(each, ()))
        ]
        return [start for _, start in sorted(turns, key=lambda turn: turn[0])]


def _not_off(name: str) -> Formula:
    return Formula(f"{name} != off", frozenset([name]), partial(_is_on, name))


def _is_on(name: str, values: Mapping[str, Value]) -> bool:
    return values.get(name) not in ("off", False)
