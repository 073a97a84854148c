"""The settings of the trainers that go beyond the paper."""

from dataclasses import dataclass
from typing import ClassVar

from hpso_core.settings import setting
from hpso_core.training.settings import (
    PAPER_PASSES,
    HPSOSettings,
    SwarmSettings,
    TrainerSettings,
    budget,
    changed_default,
)


@dataclass(frozen=True, kw_only=True)
class SearchSettings(TrainerSettings):
    """What restarts, HPSO+ and the rivals that have a whole trainer share."""

    FINDS_SPIKES: ClassVar[bool] = True

    max_passes: float | None = budget(PAPER_PASSES)
    momentum: bool = setting(True, "Momentum", "EM steps keep most of their velocity.")

    @property
    def inertia(self) -> float:
        return 0.8 if self.momentum else 0.0


@dataclass(frozen=True, kw_only=True)
class RestartsSettings(SearchSettings):
    """The control gets the speed-ups of HPSO+ that leave its starts independent."""

    racing: bool = setting(True, "Racing", "Drop the worst models as the budget runs down.")


@dataclass(frozen=True, kw_only=True)
class HPSOPlusSettings(RestartsSettings):
    """A budget is spent in full. Without one, it stops once moves stop paying, within the paper's passes."""

    max_passes: float | None = budget(None)
    population: int | None = setting(
        None,
        "Population",
        "Particles at the start, if the budget allows. The default grows with the budget.",
        kind=int,
        symbol="N",
        low=1,
        high=1000,
    )
    wide_start: bool = setting(True, "Wide start", "Start with twice the components, and merge the surplus.")
    split_merge: bool = setting(True, "Split and merge", "Split some components, then merge as many.")
    crossover: bool = setting(True, "Crossover", "Borrow components from another particle.")
    subsample: bool = setting(True, "Subsample", "Try each move on a fresh sample of the frames.")


@dataclass(frozen=True, kw_only=True)
class EnsembleSettings(HPSOSettings):
    """The ensemble has population × (max_iter + 1) members."""

    population: int = changed_default(HPSOSettings, "population", 20)
    max_iter: int = changed_default(HPSOSettings, "max_iter", 1)
    em_steps: int = changed_default(HPSOSettings, "em_steps", 10)
    first_swarm: str = setting(
        "random",
        "First swarm",
        "Means on random frames, or the paper's perturbations, which differ less.",
        choices=("random", "perturbed"),
    )
    share: float = setting(0.35, "Share", "Of the frames, that each member is trained on.", low=0.01, high=1)
    block_frames: int = setting(30, "Block", "Frames in a row that are drawn together.", low=1, high=10**6)
    member_floor: float = setting(
        0.5, "Members' floor", "The least variance, as a share of that within the K-means clusters.", high=10
    )
    independent: bool = setting(
        False, "Independent members", "No swarm: each member starts afresh, on random frames."
    )


@dataclass(frozen=True, kw_only=True)
class GeneticSettings(SearchSettings):
    population: int = setting(6, "Population", "Models in a generation.", symbol="N", low=2, high=1000)
    children: int = setting(4, "Children", "Made by crossover in each generation.", low=1, high=1000)
    em_steps: int = setting(7, "EM steps", "Taken by each new model before it is judged.", low=1, high=1000)
    mutation: float = setting(
        0.5, "Mutation", "The chance that one of a child's components moves to a random frame.", high=1
    )


@dataclass(frozen=True, kw_only=True)
class DifferentialSettings(SwarmSettings):
    match_components: bool = changed_default(SwarmSettings, "match_components", True)
    scale: float = setting(0.35, "Scale", "Of the difference between two models.", symbol="F", high=2)
    crossover_rate: float = setting(
        0.3, "Crossover rate", "The chance that a component comes from the mutant.", symbol="CR", high=1
    )


@dataclass(frozen=True, kw_only=True)
class SwapSettings(SearchSettings):
    em_steps: int = setting(17, "EM steps", "Taken after a swap, before it is judged.", low=1, high=1000)


@dataclass(frozen=True, kw_only=True)
class AnnealingSettings(SearchSettings):
    least_beta: float = setting(
        0.1, "Least β", "Each run starts from a random β between this and 1.", low=0.001, high=1
    )
    cooling_steps: int = setting(50, "Cooling steps", "EM steps in which β rises to 1.", low=1, high=10_000)
