"""Keyed pseudonyms: the same id gives the same one, and nobody without the key can test a guess."""

import hmac
import os
import secrets
from dataclasses import dataclass, field
from functools import lru_cache

from netlift.errors import NetliftError
from netlift.lake import Lake
from netlift.workspace import Workspace

KEY_VARIABLE = "NETLIFT_PSEUDONYM_KEY"


@dataclass(frozen=True)
class Pseudonyms:
    key: bytes = field(repr=False)

    def of(self, kind: str, name: str) -> str:
        keyed = _keyed(self.key).copy()
        keyed.update(f"{kind}\0{name}".encode(errors="replace"))
        return keyed.digest()[:12].hex()


@lru_cache(maxsize=4)
def _keyed(key: bytes) -> hmac.HMAC:
    """`hmac.digest` would prepare the key again on each call, and wait for the GIL after it."""
    return hmac.new(key, digestmod="sha256")


def peek_pseudonyms(workspace: Workspace) -> Pseudonyms:
    """Uses the key that landing would use, or a temporary one if there is none. Nothing is written."""
    return Pseudonyms((_stored_key(workspace) or secrets.token_hex(32)).encode())


def _stored_key(workspace: Workspace) -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    return workspace.key.read_text().strip() if not key and workspace.key.exists() else key


def load_pseudonyms(workspace: Workspace, lake: Lake) -> Pseudonyms:
    """Uses the environment's key, or the workspace's. A changed key is refused: it would split each user."""
    expected = lake.get("key-check")
    key = _stored_key(workspace)
    if not key and expected is None:
        key = secrets.token_hex(32)
        workspace.key.touch(mode=0o600)
        workspace.key.write_text(key)
    pseudonyms = Pseudonyms(key.encode())
    check = pseudonyms.of("check", "").encode()
    if expected is None:
        lake.put("key-check", check)
    elif expected != check:
        raise NetliftError(
            f"The pseudonym key is not the one that this lake was written with. Restore {workspace.key}, "
            f"or set {KEY_VARIABLE} to the original key."
        )
    return pseudonyms
