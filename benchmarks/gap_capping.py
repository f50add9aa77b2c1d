"""What it would save to stop an unfinished run early by its gap, replayed on stored studies.

    python benchmarks/gap_capping.py STUDY...

At half of the limit, a run is stopped if its gap is twice that of the best earlier run on its draw,
taken a little sooner. That is a mistake if it went on to a smaller gap than that run's.
"""

import sys
from collections import Counter

import dualtune
from dualtune.configuring.record import SEARCH
from dualtune.targets.run import gap_between
from dualtune.workers.outcome import Status

WHEN, SOONER, WIDER = 0.5, 0.7, 2


def gap_at(run, seconds):
    states = [each for each in run.trace if each.seconds <= seconds]
    return gap_between(states[-1].incumbent, states[-1].bound) if states else 1


def replayed(study):
    record, best, counts = dualtune.load(study).findings.record, {}, Counter()
    for made in record.runs_of(SEARCH):
        if made.run.status is not Status.TIMED_OUT or made.limit != record.setup.time_limit:
            continue
        run, moment = made.run, WHEN * made.limit
        rival = best.setdefault(made.draw, run)
        stopped = gap_at(run, moment) > WIDER * gap_at(rival, SOONER * moment)
        counts.update(runs=1, stopped=int(stopped), mistakes=int(stopped and run.gap < rival.gap))
        best[made.draw] = min(rival, run, key=lambda each: each.gap)
    return counts


def main():
    print("| study | runs | stopped | mistakes | time saved |\n|---|--:|--:|--:|--:|")
    for study in sys.argv[1:]:
        counts = replayed(study)
        runs, stopped, mistakes = counts["runs"], counts["stopped"], counts["mistakes"]
        saved = (1 - WHEN) * stopped / max(runs, 1)
        print(f"| {study} | {runs} | {stopped} | {mistakes} | {saved:.0%} |")


if __name__ == "__main__":
    main()
