"""Draws each session's user, task, model and outcome. `text` writes the messages afterwards."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from netlift.simulation.ground_truth import model_shares
from netlift.simulation.world import Harness, Model, World


@dataclass(frozen=True)
class User:
    name: str
    language: str
    success_offset: float
    model: Model
    """The user's arm, when assignment is by user."""


@dataclass(frozen=True)
class Outcome:
    user: User
    model: Model
    harness: Harness
    category: int
    complexity: int
    success: bool
    follow_ups: tuple[str, ...]
    """What the user does after the first request: follow_up, change_of_mind or correction."""
    ending: str | None
    """confirmation, praise (which also confirms), complaint, or None for leaving in silence."""


def draw_users(world: World, rng: Random) -> list[User]:
    traffic = [model.traffic for model in world.models]
    return [
        User(
            name=f"sim-user-{number}",
            language="zh" if rng.random() < world.chinese_share else "en",
            success_offset=rng.uniform(-world.user_spread, world.user_spread),
            model=rng.choices(world.models, traffic)[0],
        )
        for number in range(world.users)
    ]


def draw_outcomes(world: World, users: list[User], count: int, rng: Random) -> Iterator[Outcome]:
    shares = [model_shares(world, complexity) for complexity in range(3)]
    for _ in range(count):
        # The power makes some users much more frequent than others.
        user = users[int(len(users) * rng.random() ** 1.3)]
        category = rng.choices(range(3), world.category_mix)[0]
        complexity = rng.choices(range(3), world.complexity_mix)[0]
        model = user.model if world.assignment == "user" else rng.choices(world.models, shares[complexity])[0]
        harness = rng.choice(world.harnesses)
        success = (
            rng.random() < world.success_chance(model, harness, category, complexity) + user.success_offset
        )
        reactions = world.reactions(success)

        follow_ups = ["follow_up"] * poisson(0.1 + 0.1 * complexity, rng)
        if rng.random() < 0.05:
            follow_ups.append("change_of_mind")
        if rng.random() < reactions.corrects:
            follow_ups += ["correction"] * (1 + poisson(reactions.further_corrections, rng))
        rng.shuffle(follow_ups)

        draw, ending = rng.random(), None
        if draw < reactions.confirms:
            ending = "praise" if rng.random() < reactions.praises + model.charm else "confirmation"
        elif draw < reactions.confirms + reactions.complains:
            ending = "complaint"
        yield Outcome(user, model, harness, category, complexity, success, tuple(follow_ups), ending)


def poisson(mean: float, rng: Random) -> int:
    """A Poisson draw from `random()` alone, whose stream Python keeps the same in every version."""
    count = 0
    while (mean := mean + math.log(1 - rng.random())) > 0:
        count += 1
    return count
