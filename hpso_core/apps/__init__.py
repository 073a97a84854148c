"""The widget toolkit, with a folder for each dashboard and one for their server. They hold no mathematics.

A lesson's controls import from here, and its live figures from `hpso_core.apps.live`.
"""

# Each name loads on first use, so the servers start without waiting for a numerical library.
lazy from hpso_core.apps.controls import choice as choice
lazy from hpso_core.apps.controls import slider as slider
lazy from hpso_core.apps.controls import switch as switch
lazy from hpso_core.apps.exercises import check as check
lazy from hpso_core.apps.player import Player as Player

__all__ = [name for name in dir() if not name.startswith("_")]
