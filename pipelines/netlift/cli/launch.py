"""`netlift launch`."""

from typing import Annotated

import typer

from netlift.cli.options import Home
from netlift.errors import UsageError
from netlift.workspace import Workspace

# Whatever follows the program's name is the agent's.
PARSING = {"allow_interspersed_args": False}


def launch(
    command: Annotated[list[str], typer.Argument(help="The agent's command, such as: -- claude")],
    arms: Annotated[
        str, typer.Option(metavar="A,B", help="The models, as the agent names them. A=3,B=1 gives weights.")
    ],
    experiment: Annotated[str, typer.Option(help="The experiment's name.")] = "launch",
    home: Home = None,
) -> None:
    """Start Claude Code or Codex on a model drawn at random. The next run joins the draw to its session."""
    from netlift.launching.launch import launch as start
    from netlift.sdk.router import Router

    workspace = Workspace.locate(home)
    router = Router(_parse_arms(arms), experiment.strip() or "launch", unit="session")
    raise typer.Exit(start(workspace, router, command))


def _parse_arms(text: str) -> dict[str, float]:
    from netlift.parsing.fields import FieldError
    from netlift.parsing.numbers import parse_number

    arms = [arm.partition("=") for arm in text.replace(";", ",").split(",") if arm.strip()]
    try:
        weights = {name.strip(): parse_number(weight) if sign else 1 for name, sign, weight in arms}
    except FieldError:
        weights = {}
    is_mixed = len({sign for _, sign, _ in arms}) > 1
    is_named = all(name and not name.startswith("-") for name in weights)
    if len(weights) < max(len(arms), 2) or is_mixed or not is_named or min(weights.values()) <= 0:
        raise UsageError("--arms takes two or more different models: A,B, or A=3,B=1 with weights above 0.")
    return weights
