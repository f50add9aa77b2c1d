"""Numba beyond its manual: names in jit.py, and arrays in lanes.py and reference.py."""

from typing import NamedTuple

import numpy as np
import pytest
from numba.core.codegen import JITCodeLibrary

from dualtune import jit
from dualtune.families import compiled
from dualtune.families.lanes import load, store
from dualtune.families.reference import Reference


def test_numba_still_compiles_without_reference_counts():
    @compiled.step
    def doubled(array):
        return 2 * array[0]

    try:
        answer = compiled.njit(lambda array: doubled(array))(np.array([21.0]))
    except Exception as error:
        pytest.fail(f"Numba no longer takes an option in jit.BARE: {error}")
    assert answer == 42
    (code,) = doubled.inspect_llvm().values()
    assert "NRT_incref" not in code

    @compiled.step
    def allocates():
        return np.zeros(3)

    # Without its runtime Numba cannot allocate, which shows that the option has its effect.
    with pytest.raises(Exception, match="NRT"):
        compiled.njit(lambda: allocates())()


def test_an_intrinsic_still_reaches_an_arrays_memory():
    numbers = np.arange(32.0)
    try:
        compiled.njit(lambda array: store(array, 0, load(array, 16)))(numbers)
    except Exception as error:
        pytest.fail(f"Numba's `context.make_array`, used in lanes.py, has changed: {error}")
    assert numbers.tolist() == 2 * list(range(16, 32))


def test_numba_still_has_the_names_that_jit_replaces():
    for name in "_optimize_final_module", "_finalize_final_module":
        assert hasattr(JITCodeLibrary, name), f"jit.py overrides {name}, which Numba has dropped"
    assert hasattr(compiled.njit(lambda: 0), "_cache"), "jit.py sets a cache that Numba ignores"


def test_a_step_gets_no_machine_code_of_its_own():
    @compiled.step
    def halved(number):
        return number / 2

    assert compiled.njit(lambda: halved(3.0))() == 1.5
    (result,) = halved.overloads.values()
    assert type(result.library).__module__ == jit.__name__, "Numba ignores jit.StepCompiler"
    assert not result.library.get_pointer_to_function(result.fndesc.mangled_name)


class Inner(NamedTuple):
    factor: float
    table: np.ndarray


class Outer(NamedTuple):
    flags: np.ndarray
    inner: Inner
    row: int


def test_a_reference_has_its_tuples_fields():
    @compiled.njit(**jit.BARE)
    def scale(outer):
        row = outer.inner.table[outer.row]
        for index in range(len(row)):
            if outer.flags[index]:
                row[index] *= outer.inner.factor

    table = np.arange(6.0).reshape(2, 3)
    scale(Reference(Outer(np.array([True, False, True]), Inner(-0.5, table), -1)))
    assert table.tolist() == [[0, 1, 2], [-1.5, 4, -2.5]]
