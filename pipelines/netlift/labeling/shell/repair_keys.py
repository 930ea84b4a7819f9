"""Keys that tell whether two commands try to do the same thing.

A key is `action|target`. A failure is repaired by a later success that offers a key which it needs.
An empty target stands for the whole job, so a full test run repairs one test's failure, but not the reverse.
`action|=arguments` stands for the very same command, and `action|~` for the same job with any options.
"""

import re

from netlift.labeling.shell.programs import TASK_RUNNERS, Program, Role
from netlift.labeling.shell.work import is_dry_run

_MAX_TARGETS = 6
_SELECTORS = frozenset(("-k", "-run", "-t", "--grep", "-g", "--filter", "--testNamePattern"))
_VALUE_OPTIONS = frozenset((
    "-type", "-maxdepth", "-exec", "-name", "-iname", "-timeout", "-tags", "--tb", "--reporter", "--settings",
    "--include", "--glob", "--json", "--jq",
))  # fmt: skip
# A second try at these need not repeat any operand.
_UNTARGETED = frozenset(
    ("git commit", "git push", "git pull", "git fetch", "git rebase", "git merge", "gh pr create")
)
_SUITES = frozenset(f"{runner} {task}" for runner in TASK_RUNNERS for task in ("test", "tests", "test:ci"))
_EXTENSION_OR_PUNCTUATION = re.compile(r"\.\w{1,4}$|\W+")
_names = re.compile(r"\w{3,}").findall
_is_variable = re.compile(r'"?\$\{?\w+\}?"?$').match
_is_range = re.compile(r"[\d,$]+p?$").match


def keys(program: Program) -> tuple[list[str], list[str]]:
    """What would repair this program's failure, and what its success repairs."""
    action, whole = program.action, f"{program.action}|"
    same = f"{whole}={_EXTENSION_OR_PUNCTUATION.sub('', ' '.join(program.arguments))[:60]}"
    exact = [] if action.endswith(" inline") else [same]
    if action == "echo" and all(map(_is_variable, program.arguments)):
        # It cannot fail, so whatever failed beside it is not what it repairs.
        return exact, []
    if action in {"echo", "printf"} or (program.role >= Role.BUILD and is_dry_run(program)):
        return exact, exact
    targets, selected = _targets(program)
    if action in {"cp", "mv"}:
        # The same destination alone does not make it the same copy.
        targets = targets[:-1]
    specific = [whole + target for target in targets]
    if program.role < Role.BUILD:
        return [*(specific or [whole]), *exact], [*specific, whole, *exact]
    if program.role == Role.BUILD:
        # Other options may check less, so they count only as a quick second try.
        has_options = any(word.startswith("-") for word in program.arguments)
        near = f"{whole}~"
        return [*specific, near if has_options else whole, same], [*(specific or [whole, near]), same]
    chosen = [whole + name for name in selected]
    offers = chosen or specific or [whole, *(["suite|"] if action in _SUITES else [])]
    return [*chosen, *specific, whole, "suite|"], offers


def _targets(program: Program) -> tuple[list[str], list[str]]:
    """The files or patterns that it acts on, and the tests that it picks among them."""
    targets: list[str] = []
    selected: list[str] = []
    if program.action in _UNTARGETED:
        return targets, selected
    is_test, previous = program.role == Role.TEST, ""
    for word in program.arguments:
        if is_test and previous in _SELECTORS:
            selected += _names(word)
        elif not (word.startswith("-") or previous in _VALUE_OPTIONS or _is_range(word)):
            if program.action == "grep":
                return [_EXTENSION_OR_PUNCTUATION.sub("", word)[:40]], selected
            if is_test and "::" in word:
                selected += _names(word.rpartition("::")[2])[:1]
                word = word.partition("::")[0]
            if stem := _EXTENSION_OR_PUNCTUATION.sub("", word.rstrip("/.").rpartition("/")[2])[:40]:
                targets.append(stem)
        previous = word
    return targets[:_MAX_TARGETS], selected[:_MAX_TARGETS]
