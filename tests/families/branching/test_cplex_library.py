from ctypes import byref, c_int

import cplex

from dualtune.families.branching.solvers.cplex_library import call, environment


def test_the_private_names_of_cplex_still_lead_to_its_c_library():
    """If this fails, CPLEX has moved `_internal/libcplex*` or `Cplex._env._e`."""
    model, threads = cplex.Cplex(), c_int()
    model.parameters.threads.set(3)
    call("CPXgetintparam", environment(model), 1067, byref(threads))
    assert threads.value == 3
