"""Results in, matplotlib figures out. Every `plot_…` function returns a figure, which a notebook shows.

Those that pages animate also take `reuse`, a figure that they returned earlier, and move only what changes.
"""

import lazy_loader

# __init__.pyi lists the names. Each loads on first use, so offering `.plot()` loads no matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
