"""The cache rests on Numba's private `Dispatcher._cache`. If these fail, Numba has changed it."""

import ctypes
import runpy
import signal

import numba
import pytest
from numba.core import caching

SOURCE = "from dualtune.jit import cached_njit\n@cached_njit\ndef twice(x): return 2 * x\n"


@pytest.fixture
def twice(tmp_path, monkeypatch):
    """Makes the kernel anew, as another process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "kernel.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    return lambda: runpy.run_path(str(tmp_path / "kernel.py"), run_name="__main__")["twice"]


def loaded(kernel):
    assert kernel(21) == 42
    return bool(kernel.stats.cache_hits)


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 40), ("nbc", 0), ("nbc", 99)])
def test_a_damaged_cache_is_replaced(twice, tmp_path, suffix, kept):
    assert not loaded(twice())
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:kept])
    assert [loaded(twice()), loaded(twice())] == [False, True]


def test_ctrl_c_in_a_callback_from_the_compiler_is_not_lost(twice, monkeypatch):
    callback = ctypes.CFUNCTYPE(None)(lambda: signal.default_int_handler(signal.SIGINT, None))
    with monkeypatch.context() as patch:
        patch.setattr(caching.FunctionCache, "save_overload", lambda *_: callback())
        with pytest.raises(KeyboardInterrupt):
            twice()(21)
    assert twice()(21) == 42


def test_a_kernel_runs_where_nothing_can_be_written(twice, monkeypatch):
    def refuse(*_, **__):
        raise OSError("read-only, or full")

    made_in_time = twice()
    monkeypatch.setattr(caching.os, "makedirs", refuse)
    assert not any(map(loaded, [made_in_time, twice(), twice()]))
