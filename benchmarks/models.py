"""Families of random models for the solver benchmarks, beside those of `dualtune generate`.

All fit into the 1,000 rows and columns of CPLEX's Community Edition, except the LP, and
large-facility, which fits into the 2,000 of Gurobi's free licence.
"""

from collections import defaultdict
from itertools import combinations

import numpy as np

from dualtune.families.branching.auctions import Arbitrary
from dualtune.formats.lp_writer import lp_text
from dualtune.targets.solvers.generators import Facility, SetCover


def auction(rng, goods=40, bids=110):
    """Winner determination, with the arbitrary relationships of CATS."""
    return auction_model(Arbitrary(goods=goods, bids=bids).text(rng))


def auction_model(text):
    """The LP file of an auction in the format of CATS."""
    prices, wanted = [], defaultdict(list)
    for line in text.splitlines():
        if line.endswith("#") and not line.startswith("%"):
            number, price, *bundle, _ = line.split()
            prices.append((float(price), f"x{number}"))
            for good in bundle:
                wanted[good].append((1, f"x{number}"))
    rows = [(bidders, "<=", 1) for bidders in wanted.values()]
    return lp_text(prices, rows, binaries=[name for _, name in prices], maximize=True)


def knapsack(rng, items=30, resources=5):
    """Multidimensional knapsack, after Chu and Beasley (1998), with a tightness of 1/4."""
    weights = rng.integers(1, 1001, (resources, items))
    profits = np.round(weights.mean(axis=0) + 500 * rng.random(items))
    names = [f"x{item}" for item in range(items)]
    rows = [(zip(row, names, strict=True), "<=", row.sum() // 4) for row in weights]
    return lp_text(zip(profits, names, strict=True), rows, binaries=names, maximize=True)


def independent_set(rng, nodes=70, density=0.12):
    """The largest independent set of an Erdős–Rényi graph, with a row for each edge."""
    names = [f"x{node}" for node in range(nodes)]
    edges = [pair for pair in combinations(names, 2) if rng.random() < density]
    rows = [([(1, one), (1, other)], "<=", 1) for one, other in edges]
    return lp_text([(1, name) for name in names], rows, binaries=names, maximize=True)


def lot_sizing(rng, products=7, periods=14):
    """Capacitated lot sizing with set-up costs. Overtime keeps every model feasible."""
    demand = rng.integers(20, 181, (products, periods))
    capacity = round(1.5 * demand.sum() / periods)
    costs, rows, setups = [], [], []
    for product in range(products):
        setup_cost, holding_cost = rng.integers(200, 1001), rng.integers(1, 6)
        for period in range(periods):
            make, stock, setup = (f"{kind}{product}_{period}" for kind in ("make", "stock", "on"))
            carried = [(1, f"stock{product}_{period - 1}")] if period else []
            rows.append(([*carried, (1, make), (-1, stock)], "=", demand[product, period]))
            rows.append(([(1, make), (-demand[product, period:].sum(), setup)], "<=", 0))
            costs += [(setup_cost, setup), (holding_cost, stock)]
            setups.append(setup)
    for period in range(periods):
        made = [(1, f"make{product}_{period}") for product in range(products)]
        rows.append(([*made, (-1, f"over{period}")], "<=", capacity))
        costs.append((50, f"over{period}"))
    return lp_text(costs, rows, binaries=setups)


def assignment(rng, agents=5, jobs=50):
    """Generalised assignment, of Martello and Toth's type C."""
    loads, costs = rng.integers(5, 26, (agents, jobs)), rng.integers(10, 51, (agents, jobs))
    names = np.array([[f"x{agent}_{job}" for job in range(jobs)] for agent in range(agents)])
    rows = [([(1, name) for name in takers], "=", 1) for takers in names.T]
    for load, taken in zip(loads, names, strict=True):
        rows.append((zip(load, taken, strict=True), "<=", int(0.8 * load.sum() / agents)))
    return lp_text(zip(costs.flat, names.flat, strict=True), rows, binaries=names.flat)


def flow(rng, nodes=80, arcs=400, goods=25):
    """An LP: multicommodity flow at the least cost, with a penalty for unmet demand."""
    tails = rng.integers(nodes, size=arcs)
    heads = (tails + rng.integers(1, nodes, arcs)) % nodes
    costs, rows = [], []
    for good in range(goods):
        balance = [[] for _ in range(nodes)]
        for arc, cost in enumerate(rng.integers(1, 21, arcs)):
            costs.append((cost, f"f{good}_{arc}"))
            balance[tails[arc]].append((1, f"f{good}_{arc}"))
            balance[heads[arc]].append((-1, f"f{good}_{arc}"))
        source, *sinks = rng.choice(nodes, 6, replace=False)
        supply = np.zeros(nodes)
        for sink in sinks:
            supply[sink] = -rng.integers(5, 21)
            costs.append((500, f"unmet{good}_{sink}"))
            balance[source].append((1, f"unmet{good}_{sink}"))
            balance[sink].append((-1, f"unmet{good}_{sink}"))
        supply[source] = -supply.sum()
        rows += [(terms, "=", side) for terms, side in zip(balance, supply, strict=True) if terms]
    for arc, capacity in enumerate(rng.integers(10, 31, arcs)):
        rows.append(([(1, f"f{good}_{arc}") for good in range(goods)], "<=", capacity))
    return lp_text(costs, rows)


# Each takes a random generator and gives the text of an LP file.
FAMILIES = {
    "facility": Facility().text,
    "large-facility": Facility(customers=60, facilities=30).text,
    "tight-facility": Facility(tight=True).text,
    "set-cover": SetCover().text,
    "auction": auction,
    "knapsack": knapsack,
    "independent-set": independent_set,
    "lot-sizing": lot_sizing,
    "assignment": assignment,
    "flow": flow,
}
