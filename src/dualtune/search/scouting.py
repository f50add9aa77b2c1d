"""The hunt for an uneven family's hard instances, which decide its total time."""

import math

from dualtune.search.draws import Draws
from dualtune.search.history import Feedback, History
from dualtune.search.tiers import TIER_RATIO, Tiers

_SHARE = 0.15  # of the time so far
_BLIND_SHARE = 0.5  # or this, while no run has told anything of the tier that counts most
_MOST_FINISHING = 0.35  # of the whole search, with the time for finishing what was found
_MOST_TRYING = 0.3  # of the whole search, for trying starts on the hardest draws
_LEAP, _RUNS_LEFT = 4, 8  # a limit grows so many times, if so many such runs still fit


class Scouting:
    def __init__(self, history: History, draws: Draws, tiers: Tiers, timed: bool) -> None:
        self._history, self._draws, self._tiers, self._timed = history, draws, tiers, timed
        self._scouts: set[int] = set()  # draws that were scouted, until a run tells something
        self._spent = self._scouted = self._tried = 0.0
        self._slowest = 0.0  # of the runs that finished

    def tell(self, draw: int, result: Feedback) -> None:
        if self._timed and not math.isnan(result.cost):
            self._spent += result.cost
            self._scouted += result.cost * (draw in self._scouts)
            self._slowest = max(self._slowest, result.cost * (not result.stopped))
        if self._draws.informative(draw):
            self._scouts.discard(draw)

    def new_draw(self, early: bool) -> int | None:
        """One for the leader to try, if it is due. Longer limits wait while it is `early`."""
        draws = self._draws
        if self._uneven and draws.unseen and self._spare() > 0:
            draw = draws.unused()
        elif self._uneven and not (early and draws.finishing) and (longer := self._longer()):
            draw = draws.open(*longer)
        else:
            draw = self._tiers.lacking()
        if draw is not None:
            self._scouts.add(draw)
        return draw

    def hardest(self) -> int | None:
        """A draw for settings that lost on easy ones, if there is time for it."""
        draws, solved = self._draws, self._history.solved
        if not (self._uneven and draws.finishing and solved):
            return None
        if not draws.by_gaps and self._longer():  # the leader tries to finish it first
            return None
        draw = max(solved, key=solved.__getitem__)
        if strange := list(filter(self._unlike_the_solved, self._unfinished())):
            draw = min(strange, key=lambda k: (-draws.limit(k), draws.runs[k]))
        price = min(draws.limit(draw), 2 * solved.get(draw, math.inf))
        if self._tried + price > _MOST_TRYING * draws.seconds:
            return None
        self._tried += price
        return draw

    def _unlike_the_solved(self, draw: int) -> bool:
        """Whether no other draw can show what would finish this one."""
        far = self._draws.limit(draw) > TIER_RATIO * self._slowest
        return far or not (self._draws.by_gaps or self._draws.informative(draw))

    @property
    def _uneven(self) -> bool:
        unsolved = len(self._history.solved) < len(self._draws.sizes)
        return self._timed and (unsolved or sum(self._tiers.shares > 0) > 1)

    def _unfinished(self) -> list[int]:
        history, newest = self._history, self._draws.latest.values()
        return [draw for draw in newest if draw in history.costed and draw not in history.solved]

    def _spare(self) -> float:
        """The seconds that scouting may take now."""
        return (_BLIND_SHARE if self._tiers.blind else _SHARE) * self._spent - self._scouted

    def _longer(self) -> tuple[int, float] | None:
        """A new draw and its limit, for the unfinished instance that is closest to its end."""
        draws = self._draws
        if draws.unseen or not (due := list(filter(self._deserves_more, self._unfinished()))):
            return None
        closest = min(due, key=lambda k: (draws.least_gaps.get(k, 1), -draws.limits[k]))
        old = draws.limits[closest]
        if draws.finishing and math.isfinite(draws.seconds):
            # It may take more time than all the others, so it must be solved early.
            limit = min(
                draws.bounded(_LEAP * old),
                _MOST_FINISHING * draws.seconds - self._scouted,
                (1 - draws.progress) * draws.seconds / _RUNS_LEFT,
            )
            fits = limit >= min(2 * old, draws.longest)
        else:
            limit = max(draws.horizon(), draws.bounded(2 * old))
            fits = limit < self._spare()
        return (closest + draws.instances, limit) if fits else None

    def _deserves_more(self, draw: int) -> bool:
        """Whether to raise its limit. That can wait if runs are ranked by their gaps."""
        draws = self._draws
        waits = draws.informative(draw) and not draws.finishing
        longer = draws.horizon() if waits else draws.bounded(math.inf)
        return longer >= 2 * draws.limits[draw] or longer == draws.longest > draws.limits[draw]
