"""Gaussian mixtures for speaker recognition, trained by EM and by particle swarms.

Everyday names import from here, figures from `hpso_core.plots`, and widgets from `hpso_core.apps`.
"""

import lazy_loader

__version__ = "0.1.0"

# __init__.pyi lists the names. Each loads on first use, so `hpso --help` waits for no numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
