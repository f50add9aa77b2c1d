"""Write random instances to a folder."""

from pathlib import Path

import numpy as np

from dualtune.checks import check_whole
from dualtune.errors import InputError
from dualtune.families.protocol import Generator
from dualtune.storage.files import replacing


def write_instances(generator: Generator, count: int, folder: Path, seed: int) -> list[Path]:
    """File i depends only on the seed and i, so a larger count extends a smaller one."""
    check_whole(count, "the count", most=1_000_000)
    check_whole(seed, "the seed", least=0)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{index:04d}{generator.suffix}" for index in range(count)]
    for index, path in enumerate(paths):
        content = generator.text(np.random.default_rng([seed, index])).encode()
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path}: exists with other content; choose another folder")
        with replacing(path) as draft:
            draft.write_bytes(content)
    return paths
