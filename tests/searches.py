"""A search alone, driven by a made-up cost."""

import math

from dualtune.search.history import Feedback
from dualtune.search.search import Search
from dualtune.space.loading import as_space


def searched(search, cost, runs=math.inf, seconds=math.inf):
    """`cost` gives a number or a Feedback. With `seconds`, costs are times that spend them."""
    trials, spent = [], 0
    while (progress := max(len(trials) / runs, spent / seconds)) < 1:
        trials.append(trial := search.ask(progress, seconds, batch=4))
        result = cost(trial.configuration, trial.draw)
        result = result if isinstance(result, Feedback) else Feedback(result)
        if result.cost > trial.limit:
            result = Feedback(trial.limit, stopped=True, gap=result.gap)
        search.tell(trial.configuration, trial.draw, result)
        spent += result.cost if math.isfinite(seconds) else 0
    return trials


def switches(count, instances=30, **options):
    space = as_space({f"p{k}": [0, 1] for k in range(count)})
    return Search(space, dict.fromkeys(space.parameters, 0), instances, **options)


def switched_on(configuration):
    return [name for name, value in configuration.items() if value]
