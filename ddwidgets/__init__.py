"""Live explorers of distributed detection with empirically observed statistics.

The mathematics follows H. He, L. Zhou and V. Y. F. Tan, arXiv:1903.05819. Names load on first use, from the
modules that `__init__.pyi` lists.
"""

import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
