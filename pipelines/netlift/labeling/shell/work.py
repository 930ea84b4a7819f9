"""What a program does for the task: edit files, check them, or deliver them."""

import re
from typing import Literal

from netlift.labeling.shell.programs import Program, Role
from netlift.labeling.shell.syntax import Command

Check = Literal["test", "build", "lint", "types"]
Delivery = Literal["commit", "push", "pull_request"]

# With one of these, a test runner or compiler succeeds without checking anything.
_DRY_RUNS = frozenset((
    "--help", "-h", "--version", "--collect-only", "--co", "--list", "-list", "--listTests", "--no-run",
    "--dry-run", "-exec=true", "--fixtures", "--markers",
))  # fmt: skip
_NO_CHECK = frozenset(("version", "help", "format", "fmt", "clean", "rule", "linters", "init", "install"))
_DELIVERIES: dict[str, Delivery] = {
    "git commit": "commit",
    "git push": "push",
    "gh pr create": "pull_request",
    "gh pr merge": "pull_request",
}
_PATCHERS = frozenset(("apply_patch", "applypatch", "patch", "git apply"))
_names_types = re.compile(r"\b(?:mypy|pyright|tsc)\b|type[-_:]?check|check[-_:]?types").search
_names_lint = re.compile(r"lint|\b(?:ruff|flake8|biome|vet|clippy|shellcheck|pre-commit)\b").search
_names_build = re.compile(
    r"build|compile|\b(?:cargo check|g?cc|clang|javac|rustc|cmake|ninja)\b|g\+\+"
).search
# A script or task that says what it is, such as ./check.sh or verify_fix.py.
_names_check = re.compile(r"(?:^|[\W_])(?:checks?|verify|validate|smoke|repro(?:duce)?|ci)(?:$|[\W_])").search
_is_scratch = re.compile(r"/dev/|(?:/private)?/tmp/|\$\{?TMP|.*\.log$").match
_writes_in_place = re.compile(r"(?:-\w{0,3}i|--in-place)").match
_script_writes = re.compile(r"""\.write_text\(|writeFileSync\(|\bopen\([^()\n]+, *["'][wa]["']""").search


def is_dry_run(program: Program) -> bool:
    return not _DRY_RUNS.isdisjoint(program.arguments)


def check_of(program: Program) -> Check | None:
    """The kind of check that it runs. `make clean`, `ruff format` and `pytest --version` run none."""
    if program.role < Role.RUN or is_dry_run(program) or not _NO_CHECK.isdisjoint(program.arguments[:1]):
        return None
    if program.role == Role.TEST:
        return "test"
    action = program.action
    if _names_types(action):
        return "types"
    if _names_lint(action):
        return "lint"
    if _names_build(action) or action in {"make", "make all", "mvn package", "mvn install"}:
        return "build"
    return "test" if _names_check(action) and action != "npm ci" else None


def edits(program: Program, command: Command, script: str) -> bool:
    """Whether it writes to a file of the work. `command` is the program's own part of the script."""
    if program.action in _PATCHERS:
        return "--check" not in program.arguments and not is_dry_run(program)
    if program.name in {"sed", "perl"} and any(map(_writes_in_place, command.words)):
        return True
    if program.action.endswith(" inline"):
        return bool(_script_writes(script))
    return program.name in {"cat", "echo", "printf"} and not _is_scratch(command.output or "/dev/null")


def delivery_of(program: Program) -> Delivery | None:
    if is_dry_run(program) or "--allow-empty" in program.arguments:
        return None
    return _DELIVERIES.get(program.action)
