"""NumPy's own format."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualtune.errors import InputError
from dualtune.formats.opening import opened


def read_npy(path: Path) -> NDArray[Any]:
    with opened(path, "rb") as file:
        try:
            return np.lib.format.read_array(file, allow_pickle=False)
        except (ValueError, MemoryError) as error:
            raise InputError(f"{path}: not a plain NumPy array ({error})") from error
