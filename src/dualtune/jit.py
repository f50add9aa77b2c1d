"""Numba's compiler, with a cache on disk that can never stop a run."""

import logging
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core.caching import FunctionCache

_log = logging.getLogger(__name__)


class _ForgivingCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception as error:  # a damaged pickle can raise anything
            _log.info("compiling anew, as the cache in %s is damaged: %r", self.cache_path, error)
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception as error:  # a full disk, or a damaged index that could not be replaced
            _log.info("compiled code is not kept in %s: %r", self.cache_path, error)


def cached_njit(function: Any, **options: Any) -> Any:
    """Like `numba.njit(cache=True, nogil=True)`, which fails on a read-only or damaged cache."""
    compiled: Any = numba.njit(nogil=True, **options)(function)
    try:
        compiled._cache = _ForgivingCache(function)  # Numba has no public way to set it
    except RuntimeError:
        _warn_of_no_cache()
    return compiled


@cache
def _warn_of_no_cache() -> None:
    _log.warning("Compiled code cannot be kept. To start faster, set NUMBA_CACHE_DIR to a folder.")
