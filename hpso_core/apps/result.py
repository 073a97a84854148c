"""What a page shows. A result carries the inputs that made it, and all that is on show comes from it."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd
from matplotlib.figure import Figure

Inputs = dict[str, Any]  # what a page's controls said. Two are equal just when they ask for the same run


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A run as far as it has come. `value` is the package's own object, such as a `Race` or `Results`.

    A subclass reads only its own fields, and never a control. So its parts cannot disagree.
    """

    inputs: Inputs
    value: Any
    finished: bool = field(default=True, kw_only=True)
    stopped: bool = field(default=False, kw_only=True)  # by the visitor, before it finished

    about: ClassVar[str] = ""  # the figure, for those who cannot see it
    moves: ClassVar[bool] = True  # whether a figure that is used again differs only in its animated artists

    @property
    def name(self) -> str:
        """What its downloads are called."""
        raise NotImplementedError

    @property
    def scene(self) -> object:
        """What the figure's fixed parts depend on. It is offered for `reuse` while this stays the same."""
        return None

    @property
    def is_error(self) -> bool:
        return False

    def sentence(self) -> str:
        raise NotImplementedError

    def figure(self, reuse: Figure | None = None) -> Figure | None:
        raise NotImplementedError

    def table(self) -> pd.DataFrame:
        """The numbers behind the figure."""
        raise NotImplementedError

    def code(self) -> list[str]:
        """The Python lines that repeat the run."""
        raise NotImplementedError

    def html(self, panel: str) -> str:
        """The content of one of its page's other panels, with any text of the user's escaped."""
        return ""

    def __repr__(self) -> str:
        return self.sentence()
