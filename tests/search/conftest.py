import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True)
def one_thread():
    """As in `configure`. On a busy machine, threads make small matrices many times slower."""
    with threadpool_limits(1):
        yield
