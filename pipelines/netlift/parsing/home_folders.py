"""Home folders on Linux, macOS and Windows, and the accounts that they name."""

import re
from urllib.parse import unquote

from msgspec import Struct

_HOME = re.compile(
    r"(?i:(?:/wsl[^/]*/[^/]+|/Volumes/[^/]+|/System/Volumes/Data|/(?:mnt/|cygdrive/)?[a-z]:?"
    r"|/(?:var|usr|export|nfs|data|net|local|mnt|gpfs))?"
    r"/(?:home\d?|homes|users|documents and settings)/([^/]+)|/root|/var/root|/~)(?=/|$)"
)
# Accounts of images, hosts and robots, and the placeholders of examples and of other redactors.
_GENERIC = frozenset(
    """root admin administrator user users username default defaultuser guest public shared owner me you your
    yourname name someone somebody anonymous nobody unknown redacted example foo bar x xxx test tester
    testuser demo ubuntu debian centos fedora alpine arch kali rocky linux pi ec2-user azureuser opc core
    bitnami cloud-user cloudshell-user ssm-user sagemaker-user vagrant docker container containeruser
    containeradministrator nonroot app appuser node python vscode code coder codespace codespaces devcontainer
    gitpod jovyan jupyter rstudio dev developer workspace sandbox daytona agent claude codex gemini
    copilot opencode openhands runner runneradmin ci build builder buildkite-agent circleci jenkins travis
    gitlab-runner github git deploy deployer worker service www www-data postgres airflow linuxbrew system
    staff wheel daemon bot
    """.split()  # noqa: SIM905
)


class Located(Struct, frozen=True):
    """A path, split at its home folder."""

    # With forward slashes. Empty if the path is outside any home.
    home: str
    # In lower case, as Windows and macOS take any. None if it names nobody.
    account: str | None
    below: tuple[str, ...]


def locate(path: str) -> Located:
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    path = "/" + "/".join(part for part in re.split(r"[\\/]+", path) if part not in ("", ".", "?"))
    found = _HOME.match(path)
    home, account = (found[0], found[1]) if found else ("", None)
    below = tuple(part for part in path[len(home) :].split("/") if part)
    return Located(home, account.lower() if account and is_personal(account) else None, below)


def is_personal(account: str) -> bool:
    return account.lower() not in _GENERIC and re.fullmatch(r"\w[\w.@' -]{0,63}", account) is not None
