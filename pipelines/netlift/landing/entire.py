"""The transcripts that the Entire CLI keeps in a git repository.

A checkpoint is a folder `<id[:2]>/<id[2:]>/` on a branch, or the tree of a ref of its own. It has a numbered
folder for each session, with the whole transcript so far, so one session is in many checkpoints.
"""

import io
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from netlift.config.sources import Source
from netlift.landing.git_repository import Commit, Repository
from netlift.landing.url_file import UrlFile
from netlift.parsing.home_folders import is_personal
from netlift.readers.decoding.values import as_name, as_time, digest
from netlift.records import Session

log = logging.getLogger(__name__)

SCHEME = "entire:"

_BRANCHES = ("refs/heads/entire/checkpoints/v1", "refs/remotes/*/entire/checkpoints/v1")
_REFS = "refs/entire/checkpoints/"
# The oldest checkpoints have no numbered folders. A transcript over 50 MB goes on in `.001`, `.002`, ….
_TRANSCRIPT = re.compile(r"((?:[^/]+/[^/]+/)?(?:\d+/)?)full\.(?:jsonl|log)(?:\.(\d+))?")
# Entire signs with these when git knows no author, and when it migrates checkpoints.
_NOBODY = re.compile(r"$|[^@]*@(?:local|localhost)$|(?:cli|migration)@entire\.(?:io|dev)$|.*\[bot]@")


@dataclass(frozen=True, slots=True)
class Transcript(UrlFile):
    """One copy of a session's transcript, with the `Path` methods that landing uses."""

    repository: str
    remote: str
    # Its chunks. None of them, if this copy of the repository lacks one.
    blobs: tuple[str, ...]
    size: int
    author_email: str | None
    author_name: str | None

    @property
    def version(self) -> int:
        """Stands in for a file's time of change."""
        return int(digest(self.blobs, self.remote, self.author_email), 16) >> 1

    def open(self, mode: str, buffering: int) -> BinaryIO:
        return io.BytesIO(_content(self.repository, self.blobs, self.stem) if self.blobs else b"")

    def attribute(self, session: Session, source: Source) -> Session:
        """The person is the checkpoint's author and the project is the repository, unless a source says."""
        author = None if source.user or source.fields.user else self.author_email
        return replace(
            session, user_id=author or session.user_id, user_name=self.author_name, remote=self.remote
        )


@dataclass
class _Copy:
    """A session's folder in one checkpoint."""

    name: str
    metadata: str | None
    commit: Commit | None
    chunks: dict[int, str] = field(default_factory=dict)


def is_source(path: str) -> bool:
    return path.startswith(SCHEME)


def repository_of(path: str, base: Path) -> str:
    return os.path.realpath(base / os.path.expanduser(path.removeprefix(SCHEME).strip()))  # noqa: PTH111


def list_transcripts(path: str) -> Iterator[Transcript]:
    """The copies that hold all that is known of each session: its largest, and any that came later."""
    repository = Repository(path)
    if not Path(path).exists():
        return
    if not (refs := repository.refs(*_BRANCHES, _REFS)):
        log.warning("A repository has no checkpoints. See docs/sources.md#entire-checkpoints to fetch them.")
        return
    copies = list(_copies(repository, refs))
    wanted = {blob for copy in copies for blob in (*copy.chunks.values(), copy.metadata) if blob}
    sizes, remote = repository.sizes(set(refs.values()), wanted), repository.remote()
    if missing := len(wanted - sizes.keys()):
        log.warning("A partial clone lacks %d of its checkpoints' files. netlift fetches nothing.", missing)
    for session, own in sorted(_by_session(repository, copies, sizes).items()):
        author = next((copy.commit for copy in own if copy.commit and _is_person(copy.commit)), None)
        signed = (author.email.strip().lower(), author.name) if author else (None, None)
        for name, blobs in _needed(own, sizes):
            url = "/".join(filter(None, (SCHEME + path, name, f"{session}.jsonl")))
            yield Transcript(url, path, remote, blobs, sum(sizes[blob] for blob in blobs), *signed)


def _is_person(commit: Commit) -> bool:
    account, _, host = commit.email.lower().partition("@")
    # `me@ann.dev` is a person, and `root@ip-10-0-0-1` is git's guess on a shared machine.
    is_guessed = "." not in host or host.endswith((".local", ".internal", ".localdomain", ".(none)"))
    return not _NOBODY.match(commit.email.lower()) and (is_personal(account) or not is_guessed)


def _copies(repository: Repository, refs: dict[str, str]) -> Iterator[_Copy]:
    tips = set(refs.values())
    trees, parents = repository.files(tips), repository.ancestry(tips)
    history = {commit.id: (place, commit) for place, commit in enumerate(repository.history(tips))}
    shallow = repository.shallow_commits()
    for ref, tip in refs.items():
        is_own_ref = ref.startswith(_REFS)
        behind = _ancestors(tip, parents) - (set() if is_own_ref else shallow)
        newest_first = sorted((history[commit] for commit in behind & history.keys()), reverse=True)
        added_by = {path: commit for _, commit in newest_first for path in commit.added}
        copies: dict[str, _Copy] = {}
        for path, blob in trees[tip].items():
            if found := _TRANSCRIPT.fullmatch(path):
                folder = found[1]
                name = (f"{ref.rpartition('/')[2]}/{folder}" if is_own_ref else folder).rstrip("/")
                metadata = trees[tip].get(f"{folder}metadata.json")
                copy = copies.setdefault(folder, _Copy(name, metadata, added_by.get(path)))
                copy.chunks[int(found[2] or 0)] = blob
        yield from copies.values()


def _ancestors(tip: str, parents: dict[str, list[str]]) -> set[str]:
    found, waiting = set(), [tip]
    while waiting:
        if (commit := waiting.pop()) not in found:
            found.add(commit)
            waiting += parents.get(commit, ())
    return found


def _by_session(
    repository: Repository, copies: Sequence[_Copy], sizes: dict[str, int]
) -> dict[str, list[_Copy]]:
    """Each session's copies, oldest first."""
    blobs = sorted({copy.metadata for copy in copies if copy.metadata in sizes if copy.metadata})
    described = dict(zip(blobs, map(_as_object, repository.read(blobs)), strict=True))
    timed = []
    for copy in copies:
        metadata = described.get(copy.metadata or "", {})
        # The id becomes a file's name.
        session = re.sub(r"[^\w.-]", "-", as_name(metadata.get("session_id")) or copy.name)[:200]
        time = as_time(metadata.get("created_at")) or (copy.commit.time * 10**6 if copy.commit else 0)
        timed.append((time, session, copy))
    sessions = defaultdict(list)
    for _, session, copy in sorted(timed, key=lambda entry: entry[0]):
        sessions[session].append(copy)
    return sessions


def _needed(copies: Sequence[_Copy], sizes: dict[str, int]) -> list[tuple[str, tuple[str, ...]]]:
    """Each copy that is larger than all later ones. The largest is unnamed, to be one growing file."""
    needed: list[tuple[str, tuple[str, ...]]] = []
    missing: list[tuple[str, tuple[str, ...]]] = []
    largest = 0
    for copy in reversed(copies):
        blobs = tuple(blob for _, blob in sorted(copy.chunks.items()))
        if not all(blob in sizes for blob in blobs):
            missing = missing or ([] if needed else [(copy.name, ())])
            blobs = blobs[: [blob in sizes for blob in blobs].index(False)]
        if (size := sum(sizes[blob] for blob in blobs)) > largest:
            needed.append((copy.name, blobs))
            largest = size
    return [*[("", blobs) for _, blobs in needed[-1:]], *needed[:-1], *missing]


def _as_object(content: bytes) -> dict[str, Any]:
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return msgspec.json.decode(content, type=dict[str, Any])
    return {}


# Landing opens a file for its fingerprint, and again to read it.
@lru_cache(maxsize=1)
def _content(repository: str, blobs: tuple[str, ...], session: str) -> bytes:
    chunks = Repository(repository).read(blobs)
    document = _as_object(chunks[0])
    is_bare = document.keys() == {"messages"}
    if not isinstance(document.get("messages"), list) or (len(chunks) == 1 and not is_bare):
        return chunks[0] if len(chunks) == 1 else b"\n".join(chunk.rstrip(b"\n") for chunk in chunks) + b"\n"
    # A transcript that is one document is split between its messages, and Gemini CLI's loses its header.
    for chunk in chunks[1:]:
        document["messages"] += _as_object(chunk).get("messages") or ()
    return msgspec.json.encode({"sessionId": session, "projectHash": ""} | document if is_bare else document)
