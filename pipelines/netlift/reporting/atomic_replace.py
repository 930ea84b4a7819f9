"""Replacing a folder atomically: a reader sees the old files or the new ones, never a mixture."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

from netlift.workspace import OWNER_ONLY

_CURRENT_FOLDER, _EXCHANGE = -100, 2


def replace_folder(source: Path, target: Path) -> None:
    # Beside the target, since its folder may be a mount of its own.
    incoming, outgoing = target.with_name(".incoming"), target.with_name(".outgoing")
    for folder in (incoming, outgoing):
        shutil.rmtree(folder, ignore_errors=True)
    try:
        # File by file, since copytree would hide a full disk's error in a list.
        target.parent.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
        incoming.mkdir()
        for path in sorted(source.rglob("*")):
            copy = incoming / path.relative_to(source)
            if path.is_dir():
                copy.mkdir()
            else:
                shutil.copyfile(path, copy)
        if not _exchange(incoming, target):
            if target.exists():
                target.rename(outgoing)
            incoming.rename(target)
    finally:
        for folder in (incoming, outgoing):
            shutil.rmtree(folder, ignore_errors=True)


def _exchange(one: Path, other: Path) -> bool:
    """Swaps two folders in one system call, which Python does not offer. Network file systems refuse it."""
    system, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    if sys.platform == "darwin":
        return bool(system.renamex_np(first, second, _EXCHANGE) == 0)
    rename = getattr(system, "renameat2", None)
    return rename is not None and rename(_CURRENT_FOLDER, first, _CURRENT_FOLDER, second, _EXCHANGE) == 0
