"""The widget toolkit, with a folder for each dashboard and one for their server. They hold no mathematics.

A lesson's controls import from here, and its live figures from `hpso_core.apps.live`.
"""

import lazy_loader

# The servers live here too, and must start without waiting for a numerical library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
