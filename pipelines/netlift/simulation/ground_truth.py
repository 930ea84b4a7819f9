"""The true effects in a simulated world, computed exactly from its settings."""

from itertools import product

from netlift.errors import UsageError
from netlift.simulation.world import CATEGORIES, Model, World

METRICS = (
    "task_success",
    "shell_reliability",
    "confirmation",
    "praise",
    "complaint",
    "praise_vs_complaint",
    "correction",
)
LOWER_IS_BETTER = ("complaint", "correction")


def truth(
    world: World, metric: str = "task_success", *, component: str = "model", scope: str = "all"
) -> dict[str, float]:
    """Each level's true net improvement over the plain average of the levels. Positive is good.

    For feedback metrics it is what users meant. A classifier's errors shrink the measured effect.
    """
    rates = true_rates(world, metric, component=component, scope=scope)
    baseline = sum(rates.values()) / len(rates)
    sign = -1 if metric in LOWER_IS_BETTER else 1
    return {level: sign * (rate - baseline) for level, rate in rates.items()}


def true_rates(
    world: World, metric: str = "task_success", *, component: str = "model", scope: str = "all"
) -> dict[str, float]:
    """Each level's mean outcome had it served every session in `scope`, with all else as it was."""
    for value, allowed in (
        (metric, METRICS),
        (component, ("model", "harness")),
        (scope, ("all", *CATEGORIES)),
    ):
        if value not in allowed:
            raise UsageError(f"The simulator has no truth for '{value}'. Choose from {', '.join(allowed)}.")
    categories = [
        index
        for index, name in enumerate(CATEGORIES)
        if scope in ("all", name)
        and world.category_mix[index]
        and (metric, name) != ("shell_reliability", "chat")
    ]
    if not categories:
        raise UsageError(f"No simulated session in scope '{scope}' measures {metric}.")

    totals: dict[str, float] = {}
    weights: dict[str, float] = {}
    for model, harness, category, complexity in product(world.models, world.harnesses, categories, range(3)):
        level = model.name if component == "model" else harness.name
        weight = world.category_mix[category] * world.complexity_mix[complexity]
        if component == "harness":
            weight *= model_shares(world, complexity)[world.models.index(model)]
        chance = world.success_chance(model, harness, category, complexity)
        good, bad = (_means(world, model, complexity, success)[metric] for success in (True, False))
        totals[level] = totals.get(level, 0) + weight * (chance * good + (1 - chance) * bad)
        weights[level] = weights.get(level, 0) + weight
    return {level: total / weights[level] for level, total in totals.items()}


def model_shares(world: World, complexity: int) -> list[float]:
    """The chance that each model gets a task of this complexity."""
    routed = world.assignment == "difficulty"
    weights = [model.traffic * (model.routing[complexity] if routed else 1) for model in world.models]
    return [weight / sum(weights) for weight in weights]


def _means(world: World, model: Model, complexity: int, success: bool) -> dict[str, float]:
    user = world.reactions(success)
    praise = user.confirms * (user.praises + model.charm)
    return {
        "task_success": float(success),
        "shell_reliability": 1 - world.command_failure_chance(model, complexity, success),
        "confirmation": user.confirms,
        "praise": praise,
        "complaint": user.complains,
        # No session has both, so the rest are ties.
        "praise_vs_complaint": (1 + praise - user.complains) / 2,
        "correction": user.corrects,
    }
