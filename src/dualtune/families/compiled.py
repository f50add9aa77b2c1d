"""How kernels that span several files are compiled and cached."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np

from dualtune.jit import BARE, StepCompiler, cached_njit

njit: Any = numba.njit  # its type hints do not know the options below

# A counter that starts from a plain 0 has each step that it is passed to compiled twice.
ZERO: Any = np.int64(0)

_SHARED = "lanes.py", "reference.py"

# Only compiled code may call a step: a wrapper for Python would take longer to compile than it.
step = njit(no_cpython_wrapper=True, pipeline_class=StepCompiler, **BARE)
inlined_step = njit(forceinline=True, no_cpython_wrapper=True, pipeline_class=StepCompiler, **BARE)


def kernel(function: Any, notice: str = "") -> Any:
    """Compile for Python to call. Its steps must be in its family's folder or in `_SHARED`."""
    # Numba checks only a kernel's own file, so after an upgrade it would run the old steps.
    family = function.__module__.removeprefix(f"{__package__}.").partition(".")[0]
    function.__qualname__ += "_" + _digest(family)
    return cached_njit(function, notice, **BARE)


def first_kernel(function: Any) -> Any:
    """The kernel that a family needs first, which tells the user why the first run waits."""
    return kernel(function, "Compiling for this machine. It takes some seconds, once.")


@cache
def _digest(family: str) -> str:
    here = Path(__file__)
    sources = [
        here,
        *(here.parent / name for name in _SHARED),
        *sorted((here.parent / family).rglob("*.py")),
    ]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
