"""`netlift review`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from netlift.cli.console import err, out, printable
from netlift.cli.options import Home
from netlift.errors import UsageError
from netlift.workspace import Workspace

if TYPE_CHECKING:
    from netlift.reviewing.files import Message

_KEYS = {"c": "correction", "x": "complaint", "y": "confirmation", "p": "praise", "m": "change_of_mind"}
_GUIDE = """Type the key of each label that applies to the user's last message, then Enter. Most have none.
  c  correction      the work is wrong, failing, incomplete or not what was asked
  x  complaint       displeasure with the agent or its output
  y  confirmation    a delivered result works or is acceptable; "thanks" and "go on" are not
  p  praise          something stronger than "fine"
  m  change of mind  the user withdraws their own request
  b  goes back one message, and q stops. Run the command again to go on."""
_PROMPT = "[c]orrection [x] complaint [y] confirmation [p]raise [m]ind, [b]ack, [q]uit, Enter for none: "
_CONTEXT_CHARACTERS = 1200
_NOTHING = "There is no session with a follow-up message left to review in the window."


def review(
    size: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="How many sessions.", show_default="those unfinished, else 400"
        ),
    ] = None,
    export: Annotated[
        Path | None, typer.Option("--export", metavar="FILE", help="Write the messages to a file to fill in.")
    ] = None,
    filled: Annotated[
        Path | None, typer.Option("--import", metavar="FILE", help="Read the labels of such a file.")
    ] = None,
    llm: Annotated[bool, typer.Option("--llm", help="Ask the configured language model.")] = False,
    home: Home = None,
) -> None:
    """Label sessions drawn by chance, so that estimates are corrected for the classifier's errors."""
    from netlift.steps import review as step

    if sum(map(bool, (export, filled, llm))) > 1 or (filled and size):
        raise UsageError("Use one of --export, --import and --llm at a time. --import takes no --size.")
    workspace = Workspace.locate(home)
    if export:
        messages = step.export(workspace, size, export)
        _say(
            f"Wrote {len(messages):,} messages of {len({m.session for m in messages}):,} sessions "
            f'to {export}. From the top, set each row\'s "labels" to a list of {", ".join(_KEYS.values())}, '
            "or to [] if none applies. Then run `netlift review --import` on it, and delete it: erasure "
            "cannot reach it."
            if messages
            else _NOTHING
        )
        return
    if filled:
        found = step.import_file(workspace, filled)
        _say(f"Imported the labels of {found.stored:,} messages.")
        if found.unfilled:
            _say(f'Rows not filled in: {found.unfilled:,}. Write "labels": [] where no label applies.')
        if found.unknown:
            _say(f"Rows skipped, as their id is mistyped or their session erased: {found.unknown:,}.")
    elif llm:
        if refused := step.ask_llm(workspace, size):
            _say(f"The endpoint refused {refused:,} messages. Label them with `netlift review`.")
    elif messages := step.open_review(workspace, size):
        _ask(workspace, [message for message in messages if message.labels is None])
    else:
        _say(_NOTHING)
    now = step.standing(workspace)
    _say(f"Sessions reviewed: {now.counted:,}. Unfinished: {now.unfinished:,}.")
    if now.held_back:
        err.print(
            f"Another {now.held_back:,} do not count yet, since many before them were skipped and the rest "
            "would be no random sample. Fill in the earlier rows.",
            style="yellow",
        )
    if now.counted:
        _say("The next `netlift run` uses them.")


def _say(line: str) -> None:
    out.print(printable(line), soft_wrap=True)


def _ask(workspace: Workspace, messages: Sequence["Message"]) -> None:
    """Saves at the end of each session, and on the way out."""
    from netlift.steps.review import save

    sessions = {name: n for n, (name, _) in enumerate(groupby(m.session for m in messages), 1)}
    answers: dict[str, list[str]] = {}
    at = 0
    out.print(_GUIDE)
    try:
        while at < len(messages):
            message = messages[at]
            _show(message, f"Session {sessions[message.session]} of {len(sessions)}")
            keys = _read_keys()
            if keys == {"q"}:
                break
            if keys == {"b"}:
                at = max(at - 1, 0)
                continue
            answers[message.id] = [_KEYS[key] for key in keys]
            at += 1
            if at < len(messages) and messages[at].session != message.session:
                save(workspace, answers, "terminal")
                answers = {}
    except (EOFError, KeyboardInterrupt):
        out.print()
    finally:
        save(workspace, answers, "terminal")


def _show(message: "Message", title: str) -> None:
    said = message.exchange
    out.print()
    out.rule(title)
    for who, text, style in (
        ("User, before", said.previous[:_CONTEXT_CHARACTERS], "dim"),
        ("Agent", said.context[-_CONTEXT_CHARACTERS:], "dim"),
        ("User", said.text, "bold"),
    ):
        if text:
            out.print(f"{who}: " + "\n  ".join(map(printable, text.splitlines())), style=style)


def _read_keys() -> set[str]:
    while True:
        words = out.input(_PROMPT, markup=False).lower().replace(",", " ").split()
        by_name = {name: key for key, name in _KEYS.items()} | {"none": "", "quit": "q", "back": "b"}
        keys = set("".join(by_name.get(word, word) for word in words))
        if keys <= set(_KEYS) or keys in ({"b"}, {"q"}):
            return keys
        out.print(f"Use the keys {', '.join(_KEYS)}, or b or q alone.")
