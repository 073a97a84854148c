"""The settings of each trainer. Defaults are the paper's; where it is silent they are ours."""

from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, ClassVar

from hpso_core.settings import CORRELATED, COVARIANCE_TYPE, Settings, Spec, lists_settings, setting

PAPER_PASSES = 10 + 30 * 10 * (5 + 1)
COMPONENTS = Spec(16, "Components", "Gaussians in each mixture.", int, "M", 1, 4096)
SEED = Spec(0, "Seed", "The same seed repeats a run exactly.", int, "", 0, 2**63 - 1)


def changed_default(settings: type[Settings], name: str, default: Any) -> Any:
    """An inherited setting with another default."""
    return field(default=default, metadata={"spec": replace(settings.specs()[name], default=default)})


def budget(default: int | None) -> Any:
    about = "The most work to spend. A pass evaluates one model on all frames."
    return setting(default, "Budget in passes", about, kind=float, low=1, high=10**9)


@dataclass(frozen=True, kw_only=True)
class TrainerSettings(Settings):
    """What every method shares, so that a comparison between them is fair."""

    FINDS_SPIKES: ClassVar[bool] = False  # whether the search is strong enough to need the guard

    max_passes: float | None = budget(None)
    covariance_type: str = field(default="diag", metadata={"spec": COVARIANCE_TYPE})
    seeding: str = setting(
        "k-means", "Start from", "K-means, or means placed on random frames.", choices=("k-means", "random")
    )
    weight_floor: float = setting(
        1e-4, "Weight floor", "No weight falls below this.", symbol="C_min", high=0.5
    )
    variance_floor: float | None = setting(
        None,
        "Variance floor",
        "No variance falls below this many of the floor's units. The default is 1/(30M), or less if that "
        "would widen a tight cluster of many frames.",
        kind=float,
        high=10**12,
    )
    floor_unit: str = setting(
        "cluster",
        "Unit of the variance floor",
        "Each feature's variance within the K-means clusters, or the features' own units.",
        choices=("cluster", "absolute"),
    )
    guard_thin: bool | None = setting(
        None,
        "Guard thin components",
        "Draw a component of few frames towards the usual spread. Unless a variance floor is given, it is on "
        "for full matrices, and for restarts, HPSO+ and their rivals outside a contest.",
        kind=bool,
    )
    shrinkage: float = setting(
        0.0, "Shrinkage", "Draw each covariance to the pooled one, as if by this many frames.", high=10**9
    )
    reg_covar: float = setting(0.0, "Added variance", "Added to every variance in each M-step.", high=1e200)

    @property
    def is_guarded(self) -> bool:
        """Whole matrices collapse easily, and a stronger search is quick to find spikes."""
        at_risk = self.covariance_type in CORRELATED or self.FINDS_SPIKES
        return at_risk and self.variance_floor is None if self.guard_thin is None else self.guard_thin


@dataclass(frozen=True, kw_only=True)
class EMSettings(TrainerSettings):
    max_iter: int = setting(1000, "Iterations", "The most EM steps to take.", high=10**7)
    tol: float = setting(1e-3, "Tolerance", "Stop at a gain below this. 0 never stops early.", high=10**9)
    tol_unit: str = setting(
        "frame", "Unit of the tolerance", "Gain per frame, or over all frames.", choices=("frame", "total")
    )


def _schedule_end(label: str, symbol: str) -> Any:
    about = f"If given, {symbol} changes evenly to this value, which it has in the last move."
    return setting(None, label, about, kind=float, high=10)


@dataclass(frozen=True, kw_only=True)
class SwarmSettings(TrainerSettings):
    """All that the paper's Figure 2 needs, apart from the move itself."""

    population: int = setting(10, "Population", "Particles in the swarm.", symbol="N", low=1, high=1000)
    max_iter: int = setting(30, "Iterations", "Moves of the swarm.", symbol="K_max", high=100_000)
    em_steps: int = setting(5, "EM steps", "EM steps after each move. 0 gives plain PSO.", high=1000)
    weight_spread: float = setting(0.2, "Weight perturbation", "s in G(1, s) for the weights.", high=10)
    mean_spread: float = setting(0.2, "Mean perturbation", "s in G(1, s) for the means.", high=10)
    variance_spread: float = setting(0.3, "Variance perturbation", "s in G(1, s) for the variances.", high=10)
    spread_is: str = setting(
        "variance",
        "Meaning of s",
        "The paper calls s in G(1, s) a variance.",
        choices=("variance", "deviation"),
    )
    margin: float = setting(
        0.0, "Margin of the bounds", "Widen the data's range by this share each way.", high=10
    )
    match_components: bool = setting(
        False, "Match components", "Before each move, put every particle's components in the leader's order."
    )

    @property
    def moves(self) -> int:
        """How many it will make: `max_iter`, unless the budget runs out first."""
        affordable = ((self.max_passes or inf) - self.population) / (self.population * (self.em_steps + 1))
        return int(min(self.max_iter, max(0, affordable)))

    @property
    def passes(self) -> int:
        """The work that it will spend."""
        return self.population * (1 + self.moves * (self.em_steps + 1))


@dataclass(frozen=True, kw_only=True)
class HPSOSettings(SwarmSettings):
    """HPSO's settings. From `w_end` on, they are variants that the paper does not have."""

    w: float = setting(
        0.1, "Inertia", "The share of its velocity that a particle keeps.", symbol="w", high=10
    )
    c1: float = setting(0.5, "Own pull", "The pull towards a particle's own best.", symbol="c₁", high=10)
    c2: float = setting(0.5, "Swarm pull", "The pull towards the swarm's best.", symbol="c₂", high=10)
    draws: str = setting(
        "dimension",
        "Random pulls",
        "Draw r₁ and r₂ per dimension or per particle.",
        choices=("dimension", "particle"),
    )
    first_velocity: float = setting(
        0.0, "First velocity", "First velocities are uniform within this share of the speed limit.", high=1
    )
    max_velocity: float = setting(
        1.0, "Speed limit", "As a share of the bounds' width.", symbol="v_max", high=10
    )
    w_end: float | None = _schedule_end("Last inertia", "w")
    c1_end: float | None = _schedule_end("Last own pull", "c₁")
    c2_end: float | None = _schedule_end("Last swarm pull", "c₂")
    constriction: bool = setting(
        False,
        "Constriction",
        "Clerc and Kennedy's factor χ damps the whole velocity, and w is not used. "
        "Pulls that add up to under 4.1 are scaled up to that.",
    )
    topology: str = setting(
        "global",
        "Topology",
        "Whose best a particle follows: the whole swarm's, or that of itself and two neighbours on a ring "
        "or four on a grid.",
        choices=("global", "ring", "von-neumann"),
    )


lists_settings({"Parameters": HPSOSettings})(HPSOSettings)


@dataclass(frozen=True, kw_only=True)
class BudgetSettings(TrainerSettings):
    """Of a trainer that goes on until its budget is spent, as a user's own does by default."""

    max_passes: float = budget(PAPER_PASSES)
