"""The calls that a simulated agent makes in one turn."""

from typing import Any

from netlift.simulation.text import SessionText, phrases

SHELL_SHARE = 0.6
OUTAGE_CHANCE = 0.01
TOOL_FAILURE_CHANCE = 0.03


def draw_tool_calls(
    words: SessionText, category: str, count: int, failure_chance: float, output_lines: int, *, checks: bool
) -> list[dict[str, Any]]:
    """`count` calls, of which the first is a command, and rarely one more that fails because of an outage.

    Each command fails independently, and a retry takes the place of another call of the shell. The count
    of commands thus never depends on failures, and the expected share that fail is `failure_chance`.
    """
    tools, rng = phrases("tools"), words.rng
    commands = [command for command in tools["commands"][category] if checks or not command.get("check")]
    actions = []
    failed = None
    for position in range(count):
        if position and rng.random() >= SHELL_SHARE:
            actions.append(_tool_call(words, words.pick(tools["calls"][category]), output_lines))
            continue
        command = failed if failed and rng.random() < 0.7 else words.pick(commands)
        failed = command if rng.random() < failure_chance else None
        actions.append(_shell_call(words, command, "bad" if failed else "good", output_lines))
    if rng.random() < OUTAGE_CHANCE:
        actions.append(_shell_call(words, words.pick(tools["outages"]), "bad", 0))
    return actions


def _shell_call(
    words: SessionText, command: dict[str, Any], outcome: str, output_lines: int
) -> dict[str, Any]:
    code, output = words.pick(command[outcome])
    if output == "*" or (output and command.get("chatty")):
        output = _lines(words, command["line"], output_lines) + output.strip("*").format_map(words)
    else:
        output = output.format_map(words)
    return {
        "type": "shell_execution",
        "command": command["run"].format_map(words),
        "result": {"return_code": code, "output": output},
    }


def _tool_call(words: SessionText, call: dict[str, Any], output_lines: int) -> dict[str, Any]:
    if words.rng.random() < TOOL_FAILURE_CHANCE:
        result = {"status": "failed", "output": call["bad"].format_map(words)}
    else:
        result = {"status": "ok", "output": _lines(words, call["line"], output_lines)}
    arguments = {name: value.format_map(words) for name, value in call["arguments"].items()}
    return {"type": "tool_call", "name": call["name"], "arguments": arguments, "result": result}


def _lines(words: SessionText, kind: str, mean: int) -> str:
    templates = phrases("tools")["lines"][kind]
    count = 1 + int(words.rng.random() * (2 * mean + 1))
    return "".join(words.fill(templates) + "\n" for _ in range(count))
