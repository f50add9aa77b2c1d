"""What is searched with one worker, and what with several."""

from dualtune.space.parameters import Configuration
from dualtune.targets.solvers.bottleneck import Bottleneck
from dualtune.targets.solvers.repertoire import BOTH, Offer, Repertoire

# None of these can change an answer. Left out for that reason: use_lns_only and use_ls_only, which
# prove nothing; use_optional_variables, which can lose solutions; use_exact_lp_reason; and the
# options for debugging. repair_hint and optimize_with_max_hs can abort the process.
_PRESOLVE = {
    "cp_model_presolve": Offer(BOTH, 1.5, shortcuts=[False]),
    "cp_model_probing_level": Offer([0, 1], 3, ordered=True),
    "symmetry_level": Offer([0, 1, 3], 1.5, ordered=True),
    "max_presolve_iterations": Offer([1, 10], 1, ordered=True),
    "cp_model_use_sat_presolve": Offer(BOTH, 0.4),
    "find_big_linear_overlap": Offer(BOTH, 0.3),
    "presolve_substitution_level": Offer([0], 0.3),
    "expand_alldiff_constraints": Offer(BOTH, 2, needs="all_differents"),
    "table_compression_level": Offer([0, 3], 1, ordered=True, needs="tables"),
    "expand_reservoir_constraints": Offer(BOTH, 2, needs="reservoirs"),
}
_PROPAGATION = {
    "use_precedences_in_disjunctive_constraint": Offer(BOTH, 1, needs="no_overlaps"),
    "use_strong_propagation_in_disjunctive": Offer(BOTH, 1, needs="no_overlaps"),
    "use_dynamic_precedence_in_disjunctive": Offer(BOTH, 1, needs="no_overlaps"),
    "use_dynamic_precedence_in_cumulative": Offer(BOTH, 1, needs="cumulatives"),
    "use_overload_checker_in_cumulative": Offer(BOTH, 1, needs="cumulatives"),
    "use_timetable_edge_finding_in_cumulative": Offer(BOTH, 1, needs="cumulatives"),
    "use_disjunctive_constraint_in_cumulative": Offer(BOTH, 1, needs="cumulatives"),
    "use_timetabling_in_no_overlap_2d": Offer(BOTH, 1.5, needs="boxes"),
    "use_energetic_reasoning_in_no_overlap_2d": Offer(BOTH, 1.5, needs="boxes"),
    "use_area_energetic_reasoning_in_no_overlap_2d": Offer(BOTH, 1, needs="boxes"),
    "use_all_different_for_circuit": Offer(BOTH, 0.5, needs="circuits"),
    "use_sat_inprocessing": Offer(BOTH, 1),
    "new_linear_propagation": Offer(BOTH, 0.5),
}
_SEARCH = {
    "linearization_level": Offer([0, 2], 5, ordered=True),
    "cut_level": Offer([0], 1.5),
    "add_lp_constraints_lazily": Offer(BOTH, 1),
    "only_add_cuts_at_level_zero": Offer(BOTH, 0.7),
    "max_cut_rounds_at_level_zero": Offer([5], 0.4),
    "search_branching": Offer(
        [
            "FIXED_SEARCH",
            "PORTFOLIO_SEARCH",
            "LP_SEARCH",
            "PSEUDO_COST_SEARCH",
            "PORTFOLIO_WITH_QUICK_RESTART_SEARCH",
        ],
        3,
    ),
    "use_erwa_heuristic": Offer(BOTH, 0.7),
    "use_phase_saving": Offer(BOTH, 0.5),
    "initial_polarity": Offer(["POLARITY_TRUE", "POLARITY_RANDOM"], 0.4),
    "restart_period": Offer([10, 500], 0.3, ordered=True),
    "boolean_encoding_level": Offer([0], 0.3),
    "hint_conflict_limit": Offer([1000], 1, needs="hints"),
    "optimize_with_core": Offer(BOTH, 1.5, needs="objectives"),
    "exploit_best_solution": Offer(BOTH, 1.5, needs="objectives"),
    "binary_search_num_conflicts": Offer([10, 100], 1, needs="objectives"),
    # The only way for one worker to run the neighbourhood and local searches.
    "interleave_search": Offer(BOTH, 1),
    "subsolvers": Offer(["no_lp", "default_lp"], 0.5, unless_off="interleave_search"),
}

_LIGHT_PRESOLVE: Configuration = {"cp_model_probing_level": 0, "symmetry_level": 0}
_NO_PRESOLVE = _LIGHT_PRESOLVE | {"cp_model_presolve": False}
_NO_LP: Configuration = {"linearization_level": 0}
_FULL_LP: Configuration = {"linearization_level": 2}
_LIGHT = _NO_LP | _LIGHT_PRESOLVE
_ONE_WORKER = Repertoire(
    _SEARCH | _PRESOLVE | _PROPAGATION,
    {
        Bottleneck.PRESOLVE: [
            _LIGHT_PRESOLVE | {"max_presolve_iterations": 1},
            _NO_LP | _NO_PRESOLVE,
            _NO_PRESOLVE,
        ],
        Bottleneck.ROOT: [_LIGHT, _LIGHT_PRESOLVE, _NO_LP | _NO_PRESOLVE],
        Bottleneck.TREE: [
            _LIGHT,
            _FULL_LP,
            _NO_LP | {"optimize_with_core": True},
            _LIGHT | {"search_branching": "FIXED_SEARCH"},
            _FULL_LP | {"search_branching": "LP_SEARCH", "add_lp_constraints_lazily": False},
            _LIGHT_PRESOLVE | {"cut_level": 0},
            _NO_LP | {"search_branching": "PORTFOLIO_WITH_QUICK_RESTART_SEARCH"},
        ],
        Bottleneck.SOLUTION: [
            _LIGHT,
            _LIGHT | {"interleave_search": True, "subsolvers": "no_lp"},
            _LIGHT | {"search_branching": "PORTFOLIO_WITH_QUICK_RESTART_SEARCH"},
            _LIGHT | {"search_branching": "FIXED_SEARCH"},
            {"hint_conflict_limit": 1000},
            _FULL_LP,
        ],
        Bottleneck.INCUMBENT: [
            _LIGHT,
            _LIGHT | {"interleave_search": True, "subsolvers": "no_lp"},
            _LIGHT | {"use_sat_inprocessing": False},
            _LIGHT | {"use_precedences_in_disjunctive_constraint": False},
            _LIGHT_PRESOLVE | {"interleave_search": True, "subsolvers": "default_lp"},
            _LIGHT | {"exploit_best_solution": True},
        ],
        Bottleneck.BOUND: [
            _LIGHT,
            _FULL_LP,
            _NO_LP | {"optimize_with_core": True},
            _LIGHT | {"binary_search_num_conflicts": 100},
            _FULL_LP | {"search_branching": "LP_SEARCH", "add_lp_constraints_lazily": False},
        ],
    },
)

# CP-SAT skips the subsolvers that do not suit a model, and gives its workers the first of the rest.
# Each list has several that suit any model, so that one is left which can prove an answer.
_WITHOUT_LP = "no_lp,quick_restart_no_lp,core,fixed,objective_lb_search_no_lp,probing_no_lp"
_WITH_LP = "max_lp,reduced_costs,pseudo_costs,default_lp,lb_tree_search,quick_restart_max_lp"
_FOR_SOLUTIONS = "quick_restart_no_lp,fixed,no_lp,quick_restart,pseudo_costs,default_lp"
_FOR_BOUNDS = "core,objective_lb_search,max_lp,lb_tree_search,objective_shaving_no_lp,probing,no_lp"
_PORTFOLIO = {
    "subsolvers": Offer([_WITHOUT_LP, _WITH_LP, _FOR_SOLUTIONS, _FOR_BOUNDS], 8),
    # This one goes before the others.
    "extra_subsolvers": Offer(
        ["no_lp", "max_lp", "core", "quick_restart_no_lp", "reduced_costs", "lb_tree_search"], 4
    ),
    "ignore_subsolvers": Offer(["default_lp", "fixed", "core", "max_lp"], 2),
    "use_lns": Offer(BOTH, 1.5, needs="objectives"),
    "use_rins_lns": Offer(BOTH, 1),
    "use_feasibility_pump": Offer(BOTH, 1),
    "use_feasibility_jump": Offer(BOTH, 1),
    "num_violation_ls": Offer([1, 2], 0.3, needs="objectives"),
    # For the neighbourhood searches, and the subsolvers that choose no level of their own.
    "linearization_level": Offer([0], 2),
}
_LP_FREE: Configuration = _NO_LP | {"subsolvers": _WITHOUT_LP, "use_feasibility_pump": False}


def repertoire_for(workers: int) -> Repertoire:
    """Every worker gets a copy of the search's parameters, which would make them all alike."""
    if workers == 1:
        return _ONE_WORKER
    # The workers that run no full subsolver take turns at the neighbourhood and local searches.
    few: Configuration = {"num_full_subsolvers": max(1, workers // 3)}
    every: Configuration = {"num_full_subsolvers": workers}
    shares = {"num_full_subsolvers": Offer([*few.values(), workers], 3)}
    light = _LP_FREE | _LIGHT_PRESOLVE
    return Repertoire(
        _PORTFOLIO | shares | _PRESOLVE | _PROPAGATION,
        {
            Bottleneck.PRESOLVE: [_LIGHT_PRESOLVE | {"max_presolve_iterations": 1}, _NO_PRESOLVE],
            Bottleneck.ROOT: [light, _LIGHT_PRESOLVE, _LP_FREE | _NO_PRESOLVE],
            Bottleneck.TREE: [
                light,
                {"subsolvers": _WITH_LP},
                light | every,
                {"extra_subsolvers": "core"},
                {"subsolvers": _WITH_LP} | every,
                {"subsolvers": _FOR_BOUNDS},
            ],
            Bottleneck.SOLUTION: [light, _LIGHT_PRESOLVE | {"subsolvers": _FOR_SOLUTIONS}, few],
            Bottleneck.INCUMBENT: [
                light,
                light | few,
                _LIGHT_PRESOLVE | {"subsolvers": _FOR_SOLUTIONS},
                few,
            ],
            Bottleneck.BOUND: [
                {"subsolvers": _FOR_BOUNDS},
                {"subsolvers": _WITH_LP},
                light | every,
                {"subsolvers": _FOR_BOUNDS} | every,
            ],
        },
    )
