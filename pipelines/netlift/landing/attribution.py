"""Who did a session's work, and in which repository, from what its own log holds.

Only the log is read, never this machine's disk, so every worker finds the same. What other sessions add,
such as that a folder lies inside their repository, is joined in `assembly/sql/find_projects.sql`.
"""

import hashlib
import re
from collections.abc import Sequence

from msgspec import Struct

from netlift.parsing.home_folders import Located, is_personal, locate
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.records import Call, Session

_LONGEST_PATH = 4096
# Folders that hold repositories.
_CONTAINER = re.compile(
    r"code|coding|src|sources?|dev|devel|develop(?:er|ment)|(?:\w*|my )proj(?:ect)?s?|repos?|repositories"
    r"|work|workspaces?|wks?|ws|git|github|gitlab|ghq|go|sites|documents|desktop|downloads|personal|apps"
    r"|onedrive.*|dropbox|te?mp|private|srv|opt|var|www|usr|mnt|data|volumes|[a-z]:?"
)
_HOST = re.compile(r"(?:github|gitlab)\.com|bitbucket\.org")
# Folders that are inside a repository, wherever they are below one that may be a repository.
_INNER = re.compile(r"\..*|src|libs?|packages|apps|services|crates|cmd|internal|pkg|tests?|docs|node_modules")
_WORKTREES = re.compile(r"(.*?)[._-]*(?:(?<![a-z])(?:work-?trees?|wt)|(?<=\.)trees)(?:[._-].*)?")
_TOOLS = frozenset(("", ".claude", ".cursor", ".codex", ".git", "git"))
_REMOTE = re.compile(
    r"(?:[a-z+]+://(?:[^/]*@)?(?P<url>[^/:]*)(?::\d*)?/|(?:[^/]*@)?(?P<scp>[^/:]{2,}):)?(.*)"
)


class Project(Struct, frozen=True):
    """The columns of a fragment that say where it ran. `lake.tables` describes them."""

    project: str | None = None
    name_key: str | None = None
    remote_key: str | None = None
    folder_key: str | None = None
    parent_keys: list[str] | None = None


def find_account(session: Session) -> str | None:
    """The account whose home the session started in, or else the only one whose files it worked on."""
    if session.folder and (start := locate(session.folder[:_LONGEST_PATH])).home:
        return start.account
    if not session.folder and not session.folder_hash:
        return None
    paths = {event.path for event in session.events if type(event) is Call and event.path}
    accounts = {locate(path[:_LONGEST_PATH]).account for path in paths if _is_absolute(path)} - {None}
    return accounts.pop() if len(accounts) == 1 else None


def find_project(session: Session, names: Sequence[str], pseudonyms: Pseudonyms) -> Project:
    """The project of a session that declares none. It is shown without any of the person's `names`."""
    accounts = [account for name in names if is_personal(account := name.lower().partition("@")[0])]
    start = locate(session.folder[:_LONGEST_PATH] if session.folder and _is_absolute(session.folder) else "")
    folders = _repository_folders(start, session.branch)
    # Claude Code writes an empty branch, or HEAD, outside a repository.
    in_repository = session.branch not in ("", "HEAD")
    own = pseudonyms.of("folder", folders[-1][1]) if folders else None
    name, remote_key, parent_keys = "", None, None
    if remote := _remote_parts((session.remote or "")[:_LONGEST_PATH]):
        name, in_repository = remote[-1], True
        # A fork under the person's own account is the project of that name.
        if len(remote) != 3 or remote[1] not in accounts:
            remote_key = pseudonyms.of("remote", "/".join(remote))
    elif folders:
        name = folders[-1][0]
        parent_keys = [pseudonyms.of("folder", digest) for _, digest in folders[:-1]]
        parent_keys += [pseudonyms.of("project", above) for above, _ in folders[:-1] if above != name]
    elif session.folder_hash and not session.folder:
        key = pseudonyms.of("folder", session.folder_hash)
        return Project(f"folder#{key[:6]}", key, parent_keys=[key])
    if not name:
        return Project()
    name_key = pseudonyms.of("project", name)
    shown = _without_accounts(name, accounts)
    shown = name if shown == name else f"{shown}#{name_key[:6]}"
    return Project(shown, name_key, remote_key, own if in_repository else None, parent_keys)


def _is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\", "~", "file:")) or path[1:2] == ":"


def _remote_parts(remote: str) -> list[str]:
    """The host and path, alike in every spelling, and without credentials."""
    found = _REMOTE.match(remote.strip().lower().replace("\\", "/"))
    assert found is not None
    # Hosts have other names for SSH, and people add their own, such as `github.com-work`.
    host = re.sub(r"^(?:www|ssh)\.|(?<=\.com)-.*", "", found["url"] or found["scp"] or "")
    path = re.split(r"[?#]", found[3])[0].rstrip("/").removesuffix(".git")
    parts = [part for part in path.split("/") if part.strip(".") and part not in ("_git", "v3", "scm")]
    # A slash in a password hides where the host starts.
    return [host, *parts] if parts and "@" not in parts[-1] else []


def _repository_folders(start: Located, branch: str | None) -> list[tuple[str, str]]:
    """The folders that may be the repository's root, outermost first, as names and hashes of paths."""
    parts, names = start.below, [part.lower() for part in start.below]
    first = 0
    while first < len(names) and (_CONTAINER.fullmatch(names[first]) or _HOST.fullmatch(names[first])):
        first += 2 if _HOST.fullmatch(names[first]) else 1
    if first >= len(names):
        # A container that is itself a repository, such as /workspace.
        if not names or branch in (None, "", "HEAD"):
            return []
        first = len(names) - 1
    folders: list[tuple[str, str]] = []
    for index in range(first, len(names)):
        name, rest = names[index], names[index + 1 :]
        worktrees = _WORKTREES.fullmatch(name)
        if worktrees and worktrees[1] not in _TOOLS:
            # shop.worktrees/fix, shop-wt-2
            return [
                *folders,
                (worktrees[1], _hash(start, (*parts[:index], parts[index][: len(worktrees[1])]))),
            ]
        if rest and (worktrees or names[max(index - 1, 0) : index + 1] == ["conductor", "workspaces"]):
            if folders and worktrees and not folders[-1][0].startswith("."):
                # shop/.worktrees/fix
                return folders
            # ~/worktrees/shop/fix, but ~/.codex/worktrees/1a2b/shop
            skipped = len(rest) > 1 and names[index - 1] == ".codex"
            return [(_without_branch(rest[skipped], branch), _hash(start, parts[: index + 2 + skipped]))]
        # `acme/src/billing-api` is more often a company's repositories than one repository's code.
        is_inner = _INNER.fullmatch(name) and not (name == "src" and rest and "-" in rest[0])
        if folders and is_inner and not folders[-1][0].startswith("."):
            break
        folders.append((_without_branch(name.removesuffix(".git"), branch), _hash(start, parts[: index + 1])))
    return folders


def _without_branch(name: str, branch: str | None) -> str:
    """A worktree beside its repository is mostly named after both: `shop-fix-login`."""
    steps = re.findall(r"[^/]+", (branch or "").lower()[:200])
    for start in range(len(steps)):
        ending = "[._-]+".join(map(re.escape, steps[start:]))
        if found := re.fullmatch(rf"(.+?)[._@+-]+{ending}", name):
            return found[1]
    return name


def _hash(start: Located, parts: Sequence[str]) -> str:
    """As Gemini CLI hashes a project's root, so that its sessions join those of other agents."""
    path = "/".join((start.home, *parts))
    if path[2:3] == ":":
        path = path[1].upper() + path[2:].replace("/", "\\")
    return hashlib.sha256(path.encode(errors="replace")).hexdigest()


def _without_accounts(name: str, accounts: Sequence[str]) -> str:
    name = re.sub(r".+(?=\.git(?:hub|lab)\.io$)", "[USER]", name)
    for account in sorted(accounts, key=len, reverse=True):
        spelled = "[ ._-]?".join(map(re.escape, re.split(r"[ ._-]", account)))
        name = re.sub(spelled if len(account) > 4 else rf"(?<![a-z]){spelled}s?(?![a-z])", "[USER]", name)
    return name
