"""Working out whose exit status a script reports, and whose it masks."""

import re
from typing import Literal

from msgspec import Struct

from netlift.labeling.shell.programs import Program, Role, identify, inner_script, short_name, unwrapped
from netlift.labeling.shell.repair_keys import keys
from netlift.labeling.shell.syntax import Command, split
from netlift.labeling.shell.work import check_of, delivery_of, edits

Masking = Literal["pipe", "sequence", "or", "background"]
_Step = tuple[Program, Masking | None, Command]
_MAX_DEPTH = 3
_forces_removal = re.compile(r"rm .*-(\w*f|-force)").match
_enables_tests = re.compile(r"\b[A-Z_]*(?:E2E|INTEGRATION|SLOW|LIVE)\w*=").search


class Facts(Struct, frozen=True, gc=False):
    """A row of `landed.commands`, where the fields are described. Lists hold one item on each line."""

    program: str | None = None
    programs: str = ""
    deciders: str = ""
    hidden_programs: str = ""
    hides_run: bool = False
    hidden_by: Masking | None = None
    ignores_missing: bool = False
    role: str | None = None
    intent: str | None = None
    needs: str = ""
    offers: str = ""
    offers_if_clean: str = ""
    offers_if_passed: str = ""
    edits: bool = False
    checks: str = ""
    hides_check: bool = False
    deliveries: str = ""


def describe(command: str) -> Facts:
    steps: list[_Step] = []
    _trace(split(command), None, steps, 0)
    if not steps:
        return Facts()
    main, main_masking, _ = _main_step(steps)
    needs, main_offers = keys(main)
    if main.role == Role.TEST and _enables_tests(command):
        # A plain run of the whole suite would skip these tests.
        needs = [key for key in needs if not key.endswith("|")] or needs
    is_silenced = "2>/dev/null" in command or "/dev/null 2>&1" in command or "&>" in command
    deciders, hidden, hides_run = [], [], False
    offers, if_clean, if_passed = [], [], []
    for program, masking, _ in steps:
        if masking is None:
            deciders.append(_decider(program))
            if program.name == "find" and "-exec" in program.arguments[:-1]:
                # find succeeds whatever becomes of the program that it runs.
                hidden += ["find", program.arguments[program.arguments.index("-exec") + 1]]
        elif masking != "or" or program.role > Role.CHANGE:
            # `ls x || echo none` is a check, so its error message is no failure.
            hidden.append(program.name)
            hides_run |= program.role > Role.CHANGE
        if program is not main and program.role <= Role.FILTER:
            continue
        offered = main_offers if program is main else keys(program)[1]
        if masking is None:
            offers += offered
        elif program.role >= Role.RUN:
            if_passed += offered
        if masking in {"pipe", "sequence"} and program.role != Role.TEST and not is_silenced:
            # Clean output before a `;` only repairs a failure that was masked by a `;` too.
            if_clean += offered if masking == "pipe" else [f"{key};" for key in offered]
    edited = [place for place, (program, _, part) in enumerate(steps) if edits(program, part, command)]
    # A check says nothing of an edit that follows it, or that is stashed while it runs.
    sets_aside = any(
        program.action == "git stash" and program.arguments[:1] not in (["pop"], ["apply"])
        for program, _, _ in steps
    )
    checks = [
        (kind, masking)
        for program, masking, _ in steps[max(edited, default=0) :]
        if (kind := check_of(program)) and not sets_aside
    ]
    return Facts(
        program=short_name(main),
        programs="\n".join([program.name for program, _, _ in steps]),
        deciders="\n".join(deciders),
        hidden_programs="\n".join(hidden),
        hides_run=hides_run,
        hidden_by=main_masking,
        ignores_missing=any(map(_forces_removal, deciders)),
        role=main.role.name.lower(),
        intent=" ".join([key for key in needs if "|=" not in key]),
        needs="\n".join(needs + [f"{key};" for key in needs] if main_masking == "sequence" else needs),
        offers="\n".join(offers),
        offers_if_clean="\n".join(if_clean),
        offers_if_passed="\n".join(if_passed),
        edits=bool(edited),
        checks="\n".join(sorted({kind for kind, _ in checks})),
        hides_check=any(masking for _, masking in checks),
        deliveries="\n".join([made for program, _, _ in steps if (made := delivery_of(program))]),
    )


def _trace(commands: list[Command], outer: Masking | None, steps: list[_Step], depth: int) -> None:
    """Adds each program, with the operator that masks its exit status, if any."""
    for command, own in zip(commands, _maskings(commands), strict=True):
        masking = own or outer
        if command.group is not None:
            _trace(command.group, masking, steps, depth)
        elif command.words:
            words = unwrapped(command.words)
            if depth < _MAX_DEPTH and (script := inner_script(words)):
                _trace(split(script), masking, steps, depth + 1)
            else:
                steps.append((identify(words), masking, command))


def _maskings(commands: list[Command]) -> list[Masking | None]:
    if len(commands) == 1:
        return ["background" if commands[0].operator == "&" else None]
    options = [word for command in commands if command.words[:1] == ["set"] for word in command.words]
    pipefail = "pipefail" in options
    errexit = any(word == "errexit" or (word.startswith("-") and "e" in word) for word in options)
    maskings: list[Masking | None] = []
    later: Masking | None = None
    following: Command | None = None
    for command in reversed(commands):
        if command.operator == "&":
            later = "background"
        elif command.operator == ";" and following:
            later = None if errexit else "sequence"
        elif command.operator == "||" and following:
            gives_up = (following.group or [following])[-1].words
            later = None if gives_up[:1] in (["exit"], ["false"]) and gives_up[1:] != ["0"] else "or"
        maskings.append(later or ("pipe" if command.operator == "|" and not pipefail else None))
        following = command
    return maskings[::-1]


def _main_step(steps: list[_Step]) -> _Step:
    """The script's main program: the highest role; among equals, first in a pipe and last in a chain."""
    main = steps[0]
    for step in steps[1:]:
        role = step[0].role
        if role > main[0].role or (role == main[0].role and main[1] != "pipe"):
            main = step
    return main


def _decider(program: Program) -> str:
    """The program with its subcommand and options, which say whether a non-zero status is an error."""
    subcommand = program.action.partition(" ")[2]
    options = [word for word in program.arguments if word.startswith("-") and len(word) < 20]
    return " ".join([program.name, *subcommand.split(), *options]).replace("\n", " ")
