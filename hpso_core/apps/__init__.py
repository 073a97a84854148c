"""The widget toolkit, with a folder for each dashboard and one for their server. They hold no mathematics.

A lesson's controls import from here, and its live figures from `hpso_core.apps.live`.
"""

from hpso_core.apps.controls import choice, slider, switch
from hpso_core.apps.exercises import check
from hpso_core.apps.player import Player

__all__ = ["Player", "check", "choice", "slider", "switch"]
