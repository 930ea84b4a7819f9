"""Prefixes of branches, as in `ann/fix-login`. One is often a colleague's account, but may name a tool."""

import re
from collections.abc import Iterator

from netlift.privacy.searching import Patterns

# What stands before a branch's name.
HINTS = (
    "origin/", "heads/", "pull/new/", "On branch", "ranch:", "ranch**:", 'ranch":', "ranch `", "ranch '",
    "branch -m", "branch -d", "branch -D", "checkout -b", "switch -c", "Merge pull request",
)  # fmt: skip

_PREFIX = r"""(?: #\d+ from [\w-]+/)? ?[`'"]?([A-Za-z0-9][\w-]{2,38})/[\w*]"""
_PREFIXES = Patterns(re.escape(hint) + _PREFIX for hint in HINTS)
# Kinds of change, robots, tickets and versions.
_CONVENTION = re.compile(
    r"(?i)(?:feat|(?:bug|hot)?fix(?:es)?|chore|docs?|refactor|perf|wip|deps|revert|exp(?:eriment(?:al)?)?|poc"
    r"|spike|e2e|backport|impl|refs|origin|upstream|remotes|dependabot|renovate|snyk|devin|jules|auto\w*"
    r"|cleanup|polish|simplify|research|evidence|improve\w*|enhancement|maintenance|migration|upgrade"
    r"|gh-readonly-queue|changeset-release|(?:[a-z]+-|v)?\d+)"
)
# After an article, it is a directive or a decorator.
_ADDRESSED = re.compile(r"@(?<=\S @)(?<!\bthe @)(?<!\ba @)(?<!\ban @)([\w-]+)(?![\w/(-]|\.\w)")
_BEFORE = re.compile(
    r"(?:origin[/ ]|heads/|pull/new/|worktrees/|(?:hub|lab)\.com[:/]|ranch\W{1,8}(?:-[mMdD] )?|checkout -b "
    r"|switch -c |--head |#\d+ from [^/\s]+/)\Z"
)
# Not a file, which has an extension, or a folder with more below it.
_SLUG = re.compile(r"/(?:\*(?![.*/])|\w+(?:-\w+)+(?![\w/-]|\.\w))")
# A branch of a fork, as `gh pr list` shows it, and one that has become the name of a folder.
_OTHER_SPELLING = re.compile(r":[\w./-]+\t[A-Z]{4}|(?:-[a-z]+){4}")


def find_prefixes(text: str) -> Iterator[tuple[str, bool]]:
    """Each in lower case, and whether the text also addresses it as a person."""
    prefixes = {each[1].lower() for each in _PREFIXES.find(text)}
    if found := {prefix for prefix in prefixes if not _CONVENTION.fullmatch(prefix)}:
        addressed = set(map(str.lower, _ADDRESSED.findall(text)))
        yield from ((prefix, prefix in addressed) for prefix in found)


def is_respelled(after: str) -> bool:
    return bool(_OTHER_SPELLING.match(after))


def is_prefix(before: str, after: str) -> bool:
    """Whether the word between these two texts begins the name of a branch."""
    is_in_path = before.endswith(("/", "@", "-", "."))
    return after.startswith("/") and bool(_BEFORE.search(before) or (not is_in_path and _SLUG.match(after)))
