"""What we use of Numba beyond its manual: options in compiled.py, and arrays in lanes.py."""

import numpy as np
import pytest

from dualtune.families import compiled
from dualtune.families.branching.kernel.lanes import load, store


def test_numba_still_compiles_without_reference_counts():
    @compiled.step
    def doubled(array):
        return 2 * array[0]

    try:
        answer = compiled.njit(lambda array: doubled(array))(np.array([21.0]))
    except Exception as error:
        pytest.fail(f"Numba no longer takes an option in families/compiled.py: {error}")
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
        pytest.fail(f"Numba's `context.make_array`, used in kernel/lanes.py, has changed: {error}")
    assert numbers.tolist() == 2 * list(range(16, 32))
