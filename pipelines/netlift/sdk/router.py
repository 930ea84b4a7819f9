"""Deterministic, salted, weighted assignment."""

import copy
import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

from netlift.errors import UsageError

Arms = Mapping[str, float] | Sequence[str]
Split = dict[str, float]


class Router:
    """Gives each user or session an arm. The same id gets the same arm in every process.

    Args:
        arms: Each arm's weight, a list of equal arms, or either of those for each of several components.
        experiment: The name that `netlift compare --experiment` takes.
        unit: `user` or `session`.
        salt: Another salt draws every arm afresh. By default it is the experiment's name.
        component: What the arms are levels of, if `arms` does not say.
    """

    def __init__(
        self,
        arms: Arms | Mapping[str, Arms],
        experiment: str = "default",
        *,
        unit: str = "user",
        salt: str | None = None,
        component: str = "model",
    ) -> None:
        self.experiment, self.unit = str(experiment), str(unit).strip().lower()
        if self.unit not in ("user", "session"):
            raise UsageError(f"unit must be 'user' or 'session', not {unit!r}.")
        self._salt = self.experiment if salt is None else str(salt)
        self._phases = {name: [split] for name, split in _splits(arms, component).items()}

    def assign(self, key: object = None, *, user_id: object = None, session_id: object = None) -> Any:
        """The native format's `assignment`: a dict, or a list of them for several components.

        `key` is the id of the router's unit. A visitor with no `user_id` is assigned by `session_id`.
        """
        unit, name = self._identify(key, user_id, session_id)
        records = [
            {
                "experiment": self.experiment,
                "component": component,
                "arm": self._draw(component, name),
                "unit": unit,
                "split": dict(phases[-1]),
            }
            for component, phases in self._phases.items()
        ]
        return records[0] if len(records) == 1 else records

    def arms(
        self, key: object = None, *, user_id: object = None, session_id: object = None
    ) -> dict[str, str]:
        """Each component's arm, as `assign` gives it."""
        _, name = self._identify(key, user_id, session_id)
        return {component: self._draw(component, name) for component in self._phases}

    def ramp(self, arms: Arms | Mapping[str, Arms]) -> Self:
        """A router with new weights, in which nobody leaves an arm whose share did not shrink."""
        only = next(iter(self._phases)) if len(self._phases) == 1 else "model"
        ramped = copy.copy(self)
        ramped._phases = dict(self._phases)
        for component, split in _splits(arms, only).items():
            ramped._phases[component] = [*self._phases.get(component, ()), split]
        return ramped

    def _identify(self, key: object, user_id: object, session_id: object) -> tuple[str, str]:
        choices = [
            (self.unit, key),
            ("user", user_id if self.unit == "user" else None),
            ("session", session_id),
        ]
        for unit, given in choices:
            if given is not None and (name := str(given).strip()):
                return unit, name
        raise UsageError(f"This router assigns by {self.unit}. Pass the {self.unit}'s id.")

    def _draw(self, component: str, name: str) -> str:
        phases = self._phases[component]
        arm = self._rendezvous(phases[0], component, name, 0)
        for phase in range(1, len(phases)):
            old, new = phases[phase - 1], phases[phase]
            gains = {other: new[other] - old.get(other, 0) for other in new}
            if max(gains.values()) > 0 and self._uniform(component, name, phase) * old[arm] > new.get(arm, 0):
                arm = self._rendezvous(gains, component, name, phase)
        return arm

    def _rendezvous(self, weights: Split, *seed: object) -> str:
        """Weighted rendezvous hashing: each arm draws its own time, so their order does not matter."""
        times = {arm: -math.log(self._uniform(*seed, arm)) / w for arm, w in weights.items() if w > 0}
        return min(times, key=times.__getitem__)

    def _uniform(self, *seed: object) -> float:
        digest = hashlib.sha256(json.dumps([self._salt, *seed]).encode()).digest()
        return (int.from_bytes(digest[:6], "big") + 0.5) / 2**48


def _splits(arms: Any, component: str) -> dict[str, Split]:
    if (
        isinstance(arms, Mapping)
        and arms
        and all(isinstance(v, Mapping | list | tuple) for v in arms.values())
    ):
        return {str(name): _shares(levels) for name, levels in arms.items()}
    return {component: _shares(arms)}


def _shares(arms: Any) -> Split:
    try:
        given = (
            arms if isinstance(arms, Mapping) else dict.fromkeys([arms] if isinstance(arms, str) else arms, 1)
        )
        weights = {str(arm): float(weight) for arm, weight in given.items()}
        total = math.fsum(weights.values())
    except (TypeError, ValueError):
        weights, total = {}, 0
    if not 0 < total < math.inf or min(weights.values()) < 0:
        raise UsageError(
            f"{arms!r} is not a split. Give each arm a weight of 0 or more, such as {{'old': 95, 'new': 5}}."
        )
    return {arm: weights[arm] / total for arm in sorted(weights)}
