"""The shipped classifier's version, under which its labels and a team's refitted weights are stored.

The version is a digest of this package's code, word lists and weights, so by default any edit has every
message labelled again. After an edit that cannot change a label, such as a rename, put the new digest in
`source_digest` of version.json. The recorded `version` then stays in use, and stored labels stay valid.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

RECORDED = Path(__file__).with_name("version.json")


def shipped_version() -> str:
    recorded, current = json.loads(RECORDED.read_bytes()), source_digest()
    return str(recorded["version"]) if recorded["source_digest"] == current else f"default-{current}"


def source_digest() -> str:
    files = sorted(Path(__file__).parent.rglob("*"))
    return digest([path for path in files if path.suffix in (".py", ".txt", ".npz")])


def digest(paths: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
