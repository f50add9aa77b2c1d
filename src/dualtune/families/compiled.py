"""How kernels that span several files are compiled and cached."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np

from dualtune.jit import cached_njit

njit: Any = numba.njit  # its type hints do not know the options below

# A counter that starts from a plain 0 has each step that it is passed to compiled twice.
ZERO: Any = np.int64(0)

# These kernels never allocate, so they can do without reference counts and checks for zero.
_BARE = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Only compiled code may call a step: a wrapper for Python would take longer to compile than it.
step = njit(no_cpython_wrapper=True, **_BARE)
inlined_step = njit(forceinline=True, no_cpython_wrapper=True, **_BARE)


def kernel(function: Any) -> Any:
    """Compile for Python to call. The steps that it takes must be in its family's folder."""
    # Numba checks only a kernel's own file, so after an upgrade it would run the old steps.
    family = function.__module__.removeprefix(f"{__package__}.").partition(".")[0]
    function.__qualname__ += "_" + _digest(family)
    return cached_njit(function, **_BARE)


@cache
def _digest(family: str) -> str:
    here = Path(__file__)
    sources = [here, *sorted((here.parent / family).rglob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
