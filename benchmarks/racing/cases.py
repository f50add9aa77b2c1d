"""The benchmark's cases, and how each family is divided."""

from dataclasses import dataclass

import numpy as np
from models import FAMILIES, auction_model

_GENERATED = 240
_LARGE_ASSIGNMENTS = "c05100", "c05200", "c10100", "c10200", "c10400"


@dataclass(frozen=True)
class Case:
    solvers: str  # as on the command line
    family: str  # a folder of DATA/families or DATA/auctions, or a generator in models.py
    limit: float
    budget: float
    fresh_every: int  # one model in so many is kept from the tuners
    cost: str = "time"
    threads: int = 1
    repeats: int = 1  # seeds for each fresh model
    without: tuple[str, ...] = ()  # models, by the start of their names
    generated: bool = False

    @property
    def unfinished(self):
        return self.family.startswith(("mipcc", "taillard"))

    def models(self, data, out, seed):
        """Those that a tuner gets, and the fresh ones. Each seed keeps other ones back."""
        folder = self._generated(out) if self.generated else self._public(data, out)
        files = [path for path in folder.iterdir() if not path.name.startswith(self.without)]
        files.sort(key=lambda path: (path.stat().st_size, path.name), reverse=True)
        fresh = files[seed % self.fresh_every :: self.fresh_every]
        return sorted(set(files) - set(fresh)), sorted(fresh)

    def _public(self, data, out):
        if not (auctions := data / "auctions" / self.family).exists():
            return data / "families" / self.family
        folder = out / "generated" / self.family
        folder.mkdir(parents=True, exist_ok=True)
        for path in auctions.iterdir():
            (folder / f"{path.stem}.lp").write_text(auction_model(path.read_text()))
        return folder

    def _generated(self, out):
        folder = out / "generated" / self.family
        folder.mkdir(parents=True, exist_ok=True)
        for index in range(_GENERATED):
            if not (path := folder / f"{index:04d}.lp").exists():
                path.write_text(FAMILIES[self.family](np.random.default_rng([1, index])))
        return folder


CASES = {
    "highs-assignment": Case("highs", "assignment", 10, 120, 3, repeats=2),
    "scip-j30": Case("scip", "j30", 10, 240, 10),
    "highs-j30": Case("highs", "j30", 10, 240, 10),
    "highs-netlib": Case("highs", "netlib", 10, 90, 3),
    "highs-mipcc-rhs-obj-2": Case("highs", "mipcc-rhs-obj-2", 3, 400, 5),
    "highs-mipcc-obj-1": Case("highs", "mipcc-obj-1", 3, 400, 5),
    "highs-regions": Case("highs", "regions", 10, 300, 10),
    **{
        f"{solver}-{family}": Case(solver, family, 10, 120, 6, generated=True)
        for solver, family in [
            *(("highs", each) for each in ("facility", "auction", "set-cover", "lot-sizing")),
            ("scip", "facility"),
            ("cplex", "facility"),
        ]
    },
    "cpsat-taillard": Case("cpsat", "taillard", 2, 300, 4),
    "cpsat-taillard-objective": Case("cpsat", "taillard", 2, 300, 4, cost="objective"),
    "cpsat-taillard-2-threads": Case("cpsat", "taillard", 2, 300, 4, threads=2),
    "gurobi-assignment": Case("gurobi", "assignment", 10, 120, 3, repeats=3, without=("c10400",)),
    "gurobi-mipcc-obj-1": Case("gurobi", "mipcc-obj-1", 2, 120, 5),
    "gurobi-facility": Case("gurobi", "large-facility", 10, 120, 6, generated=True),
    **{
        f"small-{'several' if ',' in solvers else solvers}": Case(
            solvers, "assignment", 10, 60, 3, repeats=3, without=_LARGE_ASSIGNMENTS
        )
        for solvers in ("highs", "scip", "cplex", "gurobi", "highs,scip,cplex,gurobi")
    },
}
