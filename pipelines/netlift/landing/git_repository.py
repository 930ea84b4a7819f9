"""Reading a git repository's objects, and nothing else.

Only plumbing commands run, which call no hook, filter, pager or signature check. None may reach a remote.
"""

import os
import subprocess
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from netlift.errors import UsageError

_OPTIONS = ("--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    name: str
    email: str
    time: int
    # The paths that it adds.
    added: list[str]


@dataclass(frozen=True)
class Repository:
    path: str

    def refs(self, *patterns: str) -> dict[str, str]:
        """The commit of each ref that matches."""
        listed = self._text("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
        return dict(line.split(" ") for line in listed)

    def remote(self) -> str:
        """The URL of `origin` or else of the first remote, or the repository's own folder if it has none."""
        listed = self._text("config", "--get-regexp", r"^remote\..*\.url$", may_fail=True)
        urls = dict(line.partition(" ")[::2] for line in listed)
        folder = self._text("rev-parse", "--git-common-dir")[0]
        return urls.get("remote.origin.url") or next(
            iter(urls.values()), os.path.realpath(Path(self.path, folder))
        )

    def shallow_commits(self) -> set[str]:
        """The commits whose parents this copy lacks, so that they seem to add all that they hold."""
        file = Path(self.path, self._text("rev-parse", "--git-path", "shallow")[0])
        return set(file.read_text().split()) if file.exists() else set()

    def history(self, tips: Collection[str]) -> Iterator[Commit]:
        """The commits behind some tips that add a file, oldest first."""
        commits = self._text("rev-list", "--reverse", "--topo-order", "--stdin", given=tips)
        options = "--stdin", "-r", "--root", "--no-renames", "--diff-filter=A", "--name-only"
        changes = self._run("diff-tree", *options, "--format=%x00%H%n%an%n%ae%n%at", given=commits)
        for entry in changes.decode(errors="replace").split("\0")[1:]:
            commit, name, email, time, *added = entry.split("\n")
            yield Commit(commit, name, email, int(time or 0), list(filter(None, added)))

    def ancestry(self, tips: Collection[str]) -> dict[str, list[str]]:
        """The parents of each commit behind some tips."""
        lines = map(str.split, self._text("rev-list", "--parents", "--stdin", given=tips))
        return {commit: parents for commit, *parents in lines}

    def files(self, tips: Collection[str]) -> dict[str, dict[str, str]]:
        """For each commit, the blob at each path. One process lists them all, as changes from no files."""
        empty = self._text("hash-object", "-t", "tree", "--no-filters", "--stdin")[0]
        trees = self._text(
            "cat-file", "--batch-check=%(objectname)", given=[f"{tip}^{{tree}}" for tip in tips]
        )
        listed: dict[str, dict[str, str]] = {}
        pairs = [f"{empty} {tree}" for tree in set(trees)]
        for line in self._text(
            "diff-tree", "--stdin", "-r", "--raw", "--no-abbrev", "--no-renames", given=pairs
        ):
            if not line.startswith(":"):
                blobs = listed[line.split()[1]] = {}
            elif line.startswith(":000000 100"):
                change, _, path = line.partition("\t")
                blobs[path] = change.split()[3]
        return {tip: listed.get(tree, {}) for tip, tree in zip(tips, trees, strict=True)}

    def sizes(self, tips: Collection[str], blobs: Collection[str]) -> dict[str, int]:
        """The size of each of the tips' blobs that this copy holds. Asking for another would fetch it."""
        options = "--objects", "--no-walk", "--quiet", "--missing=print", "--stdin"
        missing = {line.removeprefix("?") for line in self._text("rev-list", *options, given=tips)}
        listed = self._text(
            "cat-file", "--batch-check=%(objectname) %(objectsize)", given=set(blobs) - missing
        )
        return {blob: int(size) for blob, size in map(str.split, listed) if size.isdecimal()}

    def read(self, blobs: Sequence[str]) -> list[bytes]:
        output, position, contents = self._run("cat-file", "--batch", given=blobs), 0, []
        for _ in blobs:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            if not size.isdigit():
                raise UsageError(f"The git repository at {self.path} lost a file while it was read.")
            contents.append(output[start : start + int(size)])
            position = start + int(size) + 1
        return contents

    def _text(self, *arguments: str, given: Collection[str] = (), may_fail: bool = False) -> list[str]:
        output = self._run(*arguments, given=given, may_fail=may_fail)
        return [line for line in os.fsdecode(output).split("\n") if line]

    def _run(self, *arguments: str, given: Collection[str] = (), may_fail: bool = False) -> bytes:
        # Inside a hook, variables such as GIT_DIR would name another repository.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
        }
        try:
            done = subprocess.run(
                ["git", "-C", self.path, *_OPTIONS, *arguments],
                input="".join(f"{line}\n" for line in given).encode(),
                capture_output=True,
                env=inherited | _OFFLINE,
                check=False,
            )
        except FileNotFoundError:
            raise UsageError("Reading an `entire:` source needs git. Install it.") from None
        if done.returncode and not may_fail:
            lines = done.stderr.decode(errors="replace").strip().split("\n")
            reason = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
            raise UsageError(
                f"Cannot read the git repository at {self.path}: {reason.removeprefix('fatal: ')}"
            )
        return done.stdout
