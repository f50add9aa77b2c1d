"""Tune an algorithm, and prove how well the choice will do on unseen inputs.

Only the names in `__all__` and the modules `paper` and `plots` are public. `__init__.pyi` lists
them. They load on first use, so importing is instant.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("__version__", "paper", "plots")]
