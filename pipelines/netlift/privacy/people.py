"""The accounts and names that a session shows in telling places, and their removal from all of its text."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import cache, lru_cache
from importlib.resources import files
from itertools import islice
from typing import Literal

import polars as pl

from netlift.parsing.home_folders import is_personal
from netlift.privacy import branches
from netlift.privacy.rules.accounts import ACCOUNT, CLOUD_IDS, LOGINS
from netlift.privacy.searching import MOST_MATCHES, Patterns

# An `id` was declared by the log, and a `cloud` id is a number. Both are replaced just as they are spelled.
# A `handle` may be a tool's or an organization's too, so it goes only where it stands for a person.
Kind = Literal["account", "name", "id", "cloud", "handle"]
Known = tuple[Kind, str]

USER = "[USER]"

# It bounds the work on a session that lists thousands of people.
MOST_KNOWN = 1000

_PULL_STATES = ("\tOPEN", "\tDRAFT", "\tMERGED", "\tCLOSED")
_CLOUD_HINTS = ("arn:aws", ".dkr.ecr", '"Account', "ACCOUNT_ID")
_ACCOUNT = r"([^\W\d][\w.-]{1,38})"
_NAME = r"([^\W_][\w.'’-]{0,30}(?: [^\W\d][\w.'’-]{0,30}){0,4})"
_CAPITALIZED = r"([A-ZÀ-Þ][^\W\d_]+(?:[ '’-][A-ZÀ-Þ][^\W\d_]*| (?:de|da|van|von|der|del|la|[A-Z]\.)){1,4})"
_SIGNED = rf" *{_NAME} <([^<>@\s]{{1,64}})@"
_LINE_END = r"""(?=\n|\\+n|\\*["']|\Z)"""
_LONG_TEXT = 20_000
# A line that any of the patterns below matches holds one of these.
_HINTS = (
    "@", "/home/", "Users/", "Users\\", "USER=", "USERNAME=", "uid=", "Logged in", 'login"', "login\\", "-rw",
    "drw", "lrw", "user.name", "_NAME=", "Git user", "uthor:", "Owner: ", "Assignee: ", '_by"', "_by\\",
    *_CLOUD_HINTS, *_PULL_STATES, *branches.HINTS,
)  # fmt: skip
# Indented JSON names a user's login some lines below.
_OBJECT = r'^.*"(?:user|author)": ?\{\r?\n(?:.*[^{},\r\n],?\r?\n){1,20}'
_TELLING_LINE = f"(?m){_OBJECT}|^.*(?:{'|'.join(map(re.escape, _HINTS))}).*"
_ACCOUNTS = Patterns(
    (
        rf"/home/(?<![\w.)\]}}*@~]/home/){_ACCOUNT}/",
        rf"/Users/(?:(?<![\w.)\]}}*@~]/Users/)|(?<=/[a-z]/Users/)){_ACCOUNT}/",
        r"\\Users\\+([^\W\d][\w. -]{1,38})\\",
        rf"USER(?<![A-Z_]USER)(?:NAME)?={_ACCOUNT}{_LINE_END}",
        rf"uid=\d+\({_ACCOUNT}\)",
        rf"Logged in to [\w.]+ (?:as|account) {_ACCOUNT}",
        rf'login\\*": ?\\*"{_ACCOUNT}\\*",\s*\\*"name\\*"',
        rf"uthor:\t{_ACCOUNT} \(",
        r'"user": ?\{\s*"login": ?"([\w-]{2,39})"(?!(?:(?!"login")[\s\S]){0,1500}"Organization")',
        rf"rw(?<=[-dl]rw)[-xs][-rwxsStT]{{6}}[@+.]? +\d+ +{_ACCOUNT} ",
    )
)
# In these, GitHub gives a robot the bare name of its product, and a fork may be an organization's.
_HANDLES = Patterns(
    (
        r'"author": ?\{\s*"login": ?"([\w-]{2,39})"',
        r"author:\t([\w-]{2,39})(?![^\n])",
        rf"\t([\w-]{{2,39}}):[\w./-]+(?:{'|'.join(_PULL_STATES)})",
    )
)
_NAMES = Patterns(
    (
        rf"uthor:{_SIGNED}",
        rf"Commit(?:ter)?:{_SIGNED}",
        rf"Tagger:{_SIGNED}",
        rf"From:(?<![^\n]From:)(?![^\n]*<(?:no-?reply|notif|support|info|hello|team|billing)){_SIGNED}",
        rf"-[Bb]y:{_SIGNED}",
        rf"""uthor[ =]\\*["']?{_SIGNED}""",
        rf"committer {_SIGNED}",
        rf"""user\.name(?: ?= ?| \\*["'])\\*["']?{_NAME}{_LINE_END}""",
        rf"""_NAME=(?:(?<=GIT_AUTHOR_NAME=)|(?<=GIT_COMMITTER_NAME=))\\*["']?{_NAME}{_LINE_END}""",
        rf'login\\*": ?\\*"[\w-]+\\*",\s*\\*"name\\*": ?\\*"{_CAPITALIZED}\\*"',
        rf"uthor:\t[\w-]+ \({_CAPITALIZED}\)",
        rf"Owner: {_CAPITALIZED}",
        rf"Assignee: {_CAPITALIZED}",
        rf'_by\\*": ?\\*"{_CAPITALIZED}\\*"',
        rf"Git user: {_NAME}{_LINE_END}",
        rf"Author:(?<![^\n]Author:) +{_CAPITALIZED}(?=\n|\Z)",
    )
)
_ADDRESSED = re.compile(rf"{_CAPITALIZED} <([^<>@\s]{{1,64}})@")
_BLAMED = re.compile(rf"(?m)^\^?[0-9a-f]{{7,40}} (?:\S+ +)?\({_NAME} +\d{{4}}-\d\d-\d\d ")
_AT = re.compile(r"@(?<=\w@)(?!v?\d+\.\d+\.\d+(?!\.\d))[^\n]{1,100}")
_THANKED = re.compile(
    r"(?i:suggestions? from|(?:approved|reviewed|authored) by|thanks(?: to|,)?|\bcc"
    # Code has annotations that open, request and report.
    r"|(?:opened|requested|reported) by(?-i:(?! @[A-Z][a-z]))) @([\w-]{2,39})(?![\w/(-]|\.\w)"
)
_CLOUD = Patterns(map(re.escape, _CLOUD_HINTS))
# What these lines tell may go on in the lines beside them.
_GOES_ON = ("login", *_CLOUD_HINTS)
# The first four are long numbers, which mean the same wherever they stand.
_CLOUD_IDS = tuple(map(re.compile, CLOUD_IDS[:4]))
_ASKS_WHO = re.compile(r"(?:whoami|id -un|echo \"?\$USER\"?|git config (?:--\w+ )*user\.name)\s*(?:$|&&|;)")
_LISTS_AUTHORS = re.compile(r"git [^|;&]*(?:%[ac][nN]|shortlog)")
# One command alone, so that all the output is its own. An owner may be an organization.
_LISTS_LOGINS = re.compile(r"gh api (?!.*(?:owner|graphql|&&|;|\.login *,|, *[.\w]*\.login)).*")
_ROBOT = re.compile(
    r"(?i)\b(?:claude|codex|copilot|cursor|gemini|bot|agent|actions?|github|test|example|unknown|your|user"
    r"|name|ci|cli|team|noreply)\b"
)

LETTER = "A-Za-z0-9À-ÖØ-öø-ɏЀ-ӿ"
ESCAPE = r"\\[nrt]|%[0-9][0-9A-F]"
_BEFORE = rf"(?:(?<![{LETTER}])|{'|'.join(f'(?<={each})' for each in ESCAPE.split('|'))})"
# A Mac is named after its owner: Anns-MacBook-Pro.
_AFTER = rf"(?=s-(?:Mac|MBP|iMac|Air|Laptop)|[^{LETTER}]|\Z)"
# Where even an ordinary word stands for a person: as an owner, a branch's prefix, a login or an author.
_OWNER = re.compile(
    r"(?:(?:hub|lab)\.com[:/]|bitbucket\.org[:/]|origin/|heads/|branch:? '?|(?:checkout|switch) (?:-[bBc] )?"
    r"|origin |--head |--repo |repos/|worktrees/|from |-> |[\n\[]\*? *|\A\*? *)\Z"
)
_LOGIN = re.compile(
    r"""(?i)(?:(?<![\w-])(?:user(?:[ ._]?name)?|logname|login|author|assignee|owner)"""
    r"""\\*["']?[:=][ \t]?\\*["']?"""
    r"|uid=\d+\(|[ug]id: \( ?\d+/ *|(?<!\w)~|\.com (?:as|account) "
    r"|(?<![\w-])(?:chown(?: -R)?|sudo -u|su -) |(?<=\w )@"
    r"""|_by\\*": ?\\*"|[-r][-w][-x]@? +(?:[\d.]+[kMG]?|-) )\Z"""
)
_DOES = re.compile(
    r"['’]s (?:open )?(?:PR|branch|comment|review|reply|feedback|change|work|suggestion)"
    r"| (?:said|says|asked|wrote|made|had|approved|suggested|commented|reviewed|mentioned|pushed|thinks)\b"
)
_ADDRESS = re.compile(r"(?i)\b(?:ask|thanks|thank you|hi|hey|by|cc|ping|tell|i'm|i am|name is|this is),? \Z")


def find_known(texts: Sequence[str]) -> list[set[Known]]:
    """The people and cloud accounts that each text shows."""
    return [
        _find_known(text if len(text) < _LONG_TEXT and any(map(lines.__contains__, _GOES_ON)) else lines)
        if lines
        else set()
        for text, lines in zip(texts, _telling_lines(texts), strict=True)
    ]


def _find_known(text: str) -> set[Known]:
    known: set[Known] = set()
    for account in {found[1] for found in _ACCOUNTS.find(text)}:
        known.update(as_account(account))
    signed = {found.groups() for found in _NAMES.find(text)}
    for found in islice(_AT.finditer(text), MOST_MATCHES):
        start = max(found.start() - 100, 0)
        near = text[max(start, text.rfind("\n", start, found.start())) : found.end() + 1]
        signed.update(_ADDRESSED.findall(near) if " <" in near else ())
        for login in filter(None, (each.search(near) for each in LOGINS)):
            known.update(as_account(login["user"]))
    for name, *address in signed:
        known.update(as_person(name, *address))
    for found in islice(re.finditer(" @", text), MOST_MATCHES):
        for account in _THANKED.findall(text, max(found.start() - 20, 0), found.end() + 60):
            known.update(as_person(account))
    handles = {found[1].lower() for found in _HANDLES.find(text)}
    for handle, is_person in (*branches.find_prefixes(text), *((each, False) for each in handles)):
        if not _is_word(handle) and not _ROBOT.search(handle):
            known.add(("account" if is_person else "handle", handle))
    for found in _CLOUD.find(text):
        near = text[max(found.start() - 40, 0) : found.end() + 100]
        known.update(("cloud", number) for each in _CLOUD_IDS for _, number, _ in each.findall(near))
    return known


def find_answers(command: str, output: str) -> Iterator[Known]:
    """The people in an output that only its command shows to be names."""
    if _ASKS_WHO.match(command) and (answer := re.match(rf"\s*{_NAME}\s*(?:\n|\Z)", output)):
        yield from as_person(answer[1])
    elif "blame" in command:
        for name in set(_BLAMED.findall(output[:100_000])):
            yield from as_person(name)
    elif ".login" in command and _LISTS_LOGINS.fullmatch(command[:2000]):
        for account in set(re.findall(r"(?m)^(?:#?\d+[ \t|:]+)?@?([A-Za-z][\w-]{2,38})$", output[:20_000])):
            yield from as_person(account) if account != "null" else ()
    elif _LISTS_AUTHORS.search(command[:2000]):
        # The format is the caller's own, so a name is known by being a field or by coming again.
        found = re.findall(
            rf"(?m)(?:^|[\t|(<\[,] ?|\d |- ){_CAPITALIZED}(?= *(?:$|[\t|)>\],:<(-]|\d))", output[:20_000]
        )
        for name in set(found):
            if not all(word.lower() in _words() for word in name.split()):
                yield from as_person(name)


def as_account(account: str) -> list[Known]:
    return [("account", account.lower().rstrip("."))] if is_personal(account) else []


def as_person(name: str, mailbox: str = "") -> list[Known]:
    """A name as git has it, which may be an account. So may the start of its address."""
    if _ROBOT.search(name):
        return []
    handle = re.sub(r"^\d+\+", "", mailbox)
    known = as_account(handle) if handle and not _is_word(handle.lower()) else []
    return known + ([("name", name)] if " " in name else as_account(name))


def split_name(name: str) -> list[str]:
    return [part for part in re.split(r"[ ._-]+", name.lower()) if part]


def is_named_after(known: Known, words: Set[str]) -> bool:
    """Whether it is only these words and ordinary ones, as a robot that bears a product's name is."""
    parts = set(re.split(r"[ ._-]+", known[1].lower()))
    return not parts.isdisjoint(words) and all(map(_is_word, parts - words))


def without_flattened(account: str | None, path: str) -> str:
    """Claude Code names a folder of logs after a whole path, with a hyphen for every sign in it."""
    if not account:
        return path
    flat = re.compile(rf"(?i)(?<=-){re.sub(r'[^a-z0-9]', '-', account)}(?=-|$)")
    return re.sub(r"-(?:Users|home)-[^/]*", lambda found: flat.sub(USER, found[0]), path)


def replace_known(known: frozenset[Known], text: str) -> str:
    if not any(map(text.lower().__contains__, _stems(known))):
        return text
    for pattern in _patterns(known):
        text = pattern.sub(_replace, text)
    return text


@lru_cache(maxsize=256)
def _patterns(known: frozenset[Known]) -> list[re.Pattern[str]]:
    """Handles are searched apart, since one that stays may hold a name that goes."""
    handles = frozenset(each for each in known if each[0] == "handle")
    return [_pattern(each) for each in (handles, known - handles) if each]


@lru_cache(maxsize=256)
def _stems(known: frozenset[Known]) -> frozenset[str]:
    """Whatever `_pattern` matches holds one of these, in lower case."""
    stems = set()
    for kind, each in known:
        parts = re.split(r"[ ._-]+", each.lower()) if kind in ("account", "name") else [each.lower()]
        stems |= {part for part in parts if len(part) > 2} or {max(parts, key=len)}
    return frozenset(stems)


def _telling_lines(texts: Sequence[str]) -> list[str]:
    lines = pl.Series(texts, dtype=pl.String).str.extract_all(_TELLING_LINE)
    return lines.list.unique(maintain_order=True).list.join("\n").to_list()


@cache
def _words() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("ordinary_words.txt").read_text(encoding="utf-8").split())


def _is_word(name: str) -> bool:
    is_short = len(name) < 3 and name.isascii()
    return is_short or name in _words() or name.removesuffix("s") in _words() or not is_personal(name)


def _pattern(known: frozenset[Known]) -> re.Pattern[str]:
    groups: dict[str, set[str]] = {"cloud": set(), "name": set(), "word": set(), "handle": set()}
    for kind, each in sorted(known)[:MOST_KNOWN]:
        if kind in ("id", "cloud"):
            groups["name" if kind == "id" else kind].add(re.escape(each))
            continue
        if kind == "handle":
            groups[kind].add(f"(?i:{re.escape(each)})")
            continue
        parts = split_name(each)
        if len(parts) > 1:
            groups["name"].add(f"(?i:{'[ ._-]?'.join(map(re.escape, parts))})")
            groups["name"].add(f"(?i:{re.escape(each)}|{re.escape(f'{parts[-1]}, {parts[0]}')})")
        for part in parts:
            if not _is_word(part) and (len(parts) == 1 or len(part) > 3):
                groups["name"].add(f"(?i:{re.escape(part)})")
            elif len(parts) == 1 or (len(part) > 2 and is_personal(part)):
                groups["word"].add(f"(?i:{re.escape(part)})")
                if not _is_word(part):
                    groups["name"].add(re.escape(part.title()))
    choices = (
        f"(?P<{group}>{'|'.join(sorted(found, key=lambda each: (-len(each), each))) or '(?!)'})"
        for group, found in groups.items()
    )
    # Looking for a first letter before the rest is several times as fast.
    initials = {word[:1] for _, each in known for word in (each, *re.split(r"[ ._-]+", each))}
    letters = re.escape("".join(sorted({*map(str.lower, initials), *map(str.upper, initials)})))
    return re.compile(rf"(?=[{letters}]){_BEFORE}(?:{'|'.join(choices)}){_AFTER}")


def _replace(found: re.Match[str]) -> str:
    if found["cloud"]:
        return ACCOUNT
    if found["name"]:
        return USER
    text, (start, end) = found.string, found.span()
    before, after = text[max(start - 60, 0) : start], text[end : end + 100]
    is_person = (
        branches.is_prefix(before, after)
        or (found["word"] and after.startswith("/") and _OWNER.search(before))
        or (found["handle"] and (_DOES.match(after) or branches.is_respelled(after)))
        # The first column of `ps`.
        or (before[-1:] in ("", "\n") and re.match(r" +\d+ +[\d.]+ +\d", after))
        or (_LOGIN.search(before) and not after.startswith(("(", ".", "_", "/")))
        or (found[0].istitle() and _ADDRESS.search(before) and not re.match(r" \d", after))
        or re.match(r"s-(?:Mac|MBP|iMac)|-(?:vps|laptop|desktop|pc)\b|@[A-Za-z]+:|\.github\.io", after)
        or (found["word"] and found.string.strip() == found[0])
    )
    return USER if is_person else found[0]
