"""The studio's rosters, past and undone, so that no slip of the hand loses a recording."""

from collections import deque

from hpso_core.apps.studio.roster import Roster

MOST_STEPS = 30


class History:
    def __init__(self, roster: Roster) -> None:
        self.present = roster
        self.past: deque[Roster] = deque(maxlen=MOST_STEPS)
        self.undone: list[Roster] = []

    def keep(self, roster: Roster) -> None:
        if roster is not self.present:
            self.past.append(self.present)
            self.present, self.undone = roster, []

    def undo(self) -> None:
        if self.past:
            self.undone.append(self.present)
            self.present = self.past.pop()

    def redo(self) -> None:
        if self.undone:
            self.past.append(self.present)
            self.present = self.undone.pop()
