"""Simulated sessions in the native log format."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from netlift.simulation.ground_truth import model_shares
from netlift.simulation.outcomes import Outcome, draw_outcomes, draw_users, poisson
from netlift.simulation.text import SessionText, phrases
from netlift.simulation.tool_calls import draw_tool_calls
from netlift.simulation.world import CATEGORIES, COMPLEXITIES, World

# What every simulated session's id matches: the seed, the day and a number.
SESSION_ID = r"^sim--?\d+-\d{8}-\d{5,}$"
# Sessions start early enough to be over, and idle, when their day ends.
LAST_START_SECONDS = 21 * 3600
CALLS_BY_COMPLEXITY = (0.5, 1.0, 1.6)


def write_logs(world: World, folder: Path, seed: int = 0) -> list[Path]:
    """Writes one JSON Lines file per day. The same world and seed give the same bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    encoder = msgspec.json.Encoder()
    paths = []
    for day, records in groupby(sessions(world, seed), key=lambda record: record["started_at"][:10]):
        paths.append(folder / f"{day}.jsonl")
        with paths[-1].open("wb") as file:
            file.writelines(encoder.encode(record) + b"\n" for record in records)
    return paths


def sessions(world: World, seed: int = 0) -> Iterator[dict[str, Any]]:
    """The records, day by day. Settings that only shape the text leave every outcome as it was."""
    users = draw_users(world, Random(f"{seed}/users"))
    for offset in range(world.days):
        day = world.first_day + timedelta(days=offset)
        count = world.sessions // world.days + (offset < world.sessions % world.days)
        rng = Random(f"{seed}/{day}/words")
        for number, outcome in enumerate(draw_outcomes(world, users, count, Random(f"{seed}/{day}/plots"))):
            yield _record(world, outcome, f"sim-{seed}-{day:%Y%m%d}-{number:05d}", day, rng)


def _record(world: World, outcome: Outcome, session_id: str, day: date, rng: Random) -> dict[str, Any]:
    category = CATEGORIES[outcome.category]
    start = datetime.combine(day, time(), UTC) + timedelta(seconds=rng.randrange(LAST_START_SECONDS))
    turns = _turns(world, outcome, start, SessionText(outcome.user.language, category, rng))
    steps = sum(1 + len(turn.get("agent_actions", ())) for turn in turns)
    record = {
        "session_id": session_id,
        "user_id": outcome.user.name,
        "started_at": turns[0]["ts"],
        "model": outcome.model.name,
        "components": {"harness": outcome.harness.name},
        "success": outcome.success,
        "cost_usd": round(outcome.model.usd_per_step * steps * rng.uniform(0.6, 1.4), 5),
    }
    if world.assignment != "difficulty":
        record["assignment"] = {
            "experiment": "simulated",
            "arm": outcome.model.name,
            "unit": world.assignment,
            "split": {m.name: share for m, share in zip(world.models, model_shares(world, 0), strict=True)},
        }
    if world.declares_category:
        record["task_type"] = category
    if world.declares_complexity:
        record["complexity"] = COMPLEXITIES[outcome.complexity]
    if category != "chat":
        record["tools"] = ["bash", *(call["name"] for call in phrases("tools")["calls"][category])]
    return record | {"turns": turns}


def _turns(world: World, outcome: Outcome, clock: datetime, words: SessionText) -> list[dict[str, Any]]:
    category, rng = CATEGORIES[outcome.category], words.rng
    failure_chance = world.command_failure_chance(outcome.model, outcome.complexity, outcome.success)
    turns: list[dict[str, Any]] = [
        {"user_input": words.request(COMPLEXITIES[outcome.complexity]), "agent_output": words.say("reply")}
    ]
    for kind in outcome.follow_ups:
        opening = words.say("apology" if kind == "correction" else "assent") + words.general["space"]
        turns.append({"user_input": words.typed(kind), "agent_output": opening + words.say("reply")})
    if category != "chat":
        for turn in turns:
            count = 1 + poisson(world.calls_per_turn * CALLS_BY_COMPLEXITY[outcome.complexity], rng)
            turn["agent_actions"] = draw_tool_calls(
                words,
                category,
                count,
                failure_chance,
                world.output_lines,
                checks=not outcome.model.skips_checks,
            )
    if outcome.ending == "complaint":
        turns.append({"user_input": words.typed("complaint"), "agent_output": words.say("regret")})
    elif outcome.ending:
        parts = ["praise", "confirmation"] if outcome.ending == "praise" else ["confirmation"]
        text = words.general["space"].join(words.say(part) for part in rng.sample(parts, len(parts)))
        turns.append({"user_input": text, "agent_output": words.say("farewell")})
    for turn in turns:
        turn["ts"] = clock.isoformat().replace("+00:00", "Z")
        clock += timedelta(seconds=rng.randrange(20, 300))
    return turns
