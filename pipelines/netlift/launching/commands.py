"""Putting a model, and a session's id where the agent takes one, on an agent's command line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from netlift.errors import UsageError

_AGENT = re.compile(r"(?<![a-z])(claude|codex)(?![a-z])")
# A draw is fair only if it is made before the work starts, and nothing overrides it.
_CHOOSES_MODEL = {"claude": r"--model(=.*)?", "codex": r"(-m|--model)(=.*)?|(-c|--config=)?model ?=.*"}
_RESUMES = {"claude": r"-[cr]|--(continue|resume|from-pr|teleport)(=.*)?", "codex": r"resume|fork"}


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    # None if the agent chooses its own.
    session_id: str | None


def with_model(command: Sequence[str], model: str, session_id: str) -> Command:
    if any("{model}" in word for word in command) and any("{session_id}" in word for word in command):
        filled = [word.replace("{model}", model).replace("{session_id}", session_id) for word in command]
        return Command(filled, session_id)
    place, agent = _find_agent(command)
    start, rest = list(command[: place + 1]), list(command[place + 1 :])
    for word in rest[: rest.index("--")] if "--" in rest else rest:
        if re.fullmatch(_CHOOSES_MODEL[agent], word):
            raise UsageError(f"Take {word} out of the command: netlift draws the model.")
        if re.fullmatch(_RESUMES[agent], word):
            raise UsageError(f"{word} goes on with a session that has its model. Run that without netlift.")
    if agent == "codex":
        # Older versions take an option of `exec` only after that word.
        after = rest.index("exec") + 1 if "exec" in rest else int(rest[:1] == ["e"])
        return Command([*start, *rest[:after], "--model", model, *rest[after:]], None)
    if any(word.partition("=")[0] == "--session-id" for word in rest):
        raise UsageError("Take --session-id out of the command: netlift gives each session a new one.")
    return Command([*start, "--model", model, "--session-id", session_id, *rest], session_id)


def _find_agent(command: Sequence[str]) -> tuple[int, str]:
    """It may follow a runner, as in `npx @openai/codex`."""
    for place, word in enumerate(command):
        name = PurePath(word).name.lower()
        if not re.search(r"^-|[\s=]", name) and (found := _AGENT.search(name)):
            return place, found[1]
    raise UsageError(
        "netlift knows the flags of claude and codex. For another agent, write {model} and {session_id} "
        "where its command takes them."
    )
