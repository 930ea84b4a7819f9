"""The settings of a simulation: its models, users, tasks and probabilities.

Every probability is linear in its causes and is never clipped, so each true rate has a closed form.
"""

from dataclasses import dataclass
from datetime import date
from itertools import product
from typing import Literal

from netlift.errors import UsageError

CATEGORIES = ("coding", "work", "chat")
COMPLEXITIES = ("low", "medium", "high")

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Model:
    name: str
    skill: float = 0.0
    """Added to the chance that a task succeeds."""
    specialty: Triple = (0.0, 0.0, 0.0)
    """Added as well, in coding, work and chat."""
    shell_skill: float = 0.0
    """Subtracted from the chance that a command fails."""
    charm: float = 0.0
    """Added to the chance that a user who accepts the result also praises it."""
    traffic: float = 1.0
    """Its weight in the split."""
    routing: Triple = (1.0, 1.0, 1.0)
    """Multiplies `traffic` on tasks of low, medium and high complexity, unless assignment is randomised."""
    usd_per_step: float = 0.01
    skips_checks: bool = False
    """It runs no test or script, so work that went wrong makes none of its commands fail."""


@dataclass(frozen=True)
class Harness:
    """Each session draws a harness with equal chance, whatever its model and task."""

    name: str
    skill: float = 0.0


@dataclass(frozen=True)
class Reactions:
    """The chance of each thing that a user does in one session."""

    corrects: float
    confirms: float
    praises: float
    """Among users who confirm."""
    complains: float
    """Users who neither confirm nor complain leave in silence."""
    further_corrections: float
    """The mean count after the first. It is why bad sessions run longer."""


@dataclass(frozen=True, kw_only=True)
class World:
    models: tuple[Model, ...]
    harnesses: tuple[Harness, ...] = (Harness("v1", -0.01), Harness("v2", 0.01))
    sessions: int = 2_000
    users: int = 500
    first_day: date = date(2026, 6, 1)
    days: int = 14

    assignment: Literal["difficulty", "session", "user"] = "difficulty"
    """By each model's `routing`, with nothing logged; or randomised by that unit, with the split logged."""
    declares_complexity: bool = True
    declares_category: bool = True

    category_mix: Triple = (0.45, 0.25, 0.30)
    complexity_mix: Triple = (0.36, 0.34, 0.30)
    success: Triple = (0.78, 0.58, 0.32)
    """The chance of success at low, medium and high complexity, for a model with no skill."""
    user_spread: float = 0.08
    """Each user adds a constant, uniform within this distance of zero, to the chance of success."""
    shell_failure: Triple = (0.07, 0.11, 0.16)
    """The chance that a command fails at each complexity, in a session that succeeds."""
    shell_trouble: float = 0.12
    """Added to that in a session that does not."""
    after_success: Reactions = Reactions(0.16, 0.58, 0.30, 0.02, 0.1)
    after_failure: Reactions = Reactions(0.66, 0.05, 0.10, 0.32, 0.9)

    chinese_share: float = 0.12
    calls_per_turn: float = 1.0
    """The mean count of calls beyond the first, in a turn of coding or work of medium complexity."""
    output_lines: int = 1
    """The mean count of further lines in a call's output."""

    def __post_init__(self) -> None:
        for kind, levels in (("models", self.models), ("harnesses", self.harnesses)):
            if not levels or len({level.name for level in levels}) < len(levels):
                raise UsageError(f"A world needs one or more {kind}, each with its own name.")
        if min(self.sessions, self.users, self.days) < 1:
            raise UsageError("A world needs at least one session, one user and one day.")
        if any(min(model.traffic, *model.routing) < 0 for model in self.models) or not all(
            sum(model.traffic * model.routing[complexity] for model in self.models) for complexity in range(3)
        ):
            raise UsageError("Traffic and routing cannot be negative, and must give every task a model.")
        for mix in (self.category_mix, self.complexity_mix):
            if min(mix) < 0 or abs(sum(mix) - 1) > 1e-9:
                raise UsageError(f"The shares {mix} must be positive and add up to 1.")
        for model in self.models:
            if not all(0 <= chance <= 1 for chance in self._chances(model)):
                raise UsageError(f"A chance for {model.name} falls outside 0 to 1. Make the effects smaller.")

    def success_chance(self, model: Model, harness: Harness, category: int, complexity: int) -> float:
        """For the average user."""
        return self.success[complexity] + model.skill + model.specialty[category] + harness.skill

    def command_failure_chance(self, model: Model, complexity: int, success: bool) -> float:
        trouble = 0 if success or model.skips_checks else self.shell_trouble
        return self.shell_failure[complexity] - model.shell_skill + trouble

    def reactions(self, success: bool) -> Reactions:
        return self.after_success if success else self.after_failure

    def _chances(self, model: Model) -> list[float]:
        chances = [
            self.success_chance(model, harness, category, complexity) + sign * self.user_spread
            for harness, category, complexity, sign in product(self.harnesses, range(3), range(3), (-1, 1))
        ]
        for success in (True, False):
            user = self.reactions(success)
            chances += [self.command_failure_chance(model, complexity, success) for complexity in range(3)]
            chances += [user.corrects, user.confirms, user.complains, user.confirms + user.complains]
            chances.append(user.praises + model.charm)
        return chances


# The best model gets the hardest tasks and the worst gets the easiest, so raw rates rank them backwards.
# drift-lite has the cleanest shell of all, since it never checks its work.
DEMO = World(
    models=(
        Model(
            "borealis-max", 0.10, shell_skill=0.03, traffic=1.1, routing=(0.4, 0.8, 2.6), usd_per_step=0.03
        ),
        Model("atlas-2", 0.042, shell_skill=0.01, charm=0.12, traffic=1.5, usd_per_step=0.012),
        Model("atlas-1", 0.0, traffic=1.5),
        Model("drift-lite", -0.03, shell_skill=0.06, traffic=1.5, usd_per_step=0.004, skips_checks=True),
        Model("comet-mini", -0.06, shell_skill=-0.04, routing=(2.6, 0.8, 0.4), usd_per_step=0.002),
    ),
    sessions=24_000,
    users=5_000,
    declares_complexity=False,
    calls_per_turn=0.6,
)

# A week of a public leaderboard: about 2 million calls in 1.1 GB.
BENCHMARK = World(
    models=tuple(
        Model(f"model-{rank}", 0.06 - 0.013 * rank, routing=(0.6 + 0.1 * rank, 1.0, 1.5 - 0.1 * rank))
        for rank in range(10)
    ),
    sessions=128_000,
    users=25_000,
    days=7,
    declares_complexity=False,
    calls_per_turn=10.6,
    output_lines=7,
)
