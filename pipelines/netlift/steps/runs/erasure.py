"""Carrying the lake's record of erasures and refusals to every other file. The caller holds the lock."""

import hashlib
import shutil
from collections.abc import Callable, Collection

import msgspec
import polars as pl

from netlift.config import Config
from netlift.lake import Lake
from netlift.lake.removal import mask
from netlift.lake.selection import read_selection, store_selection
from netlift.lake.tables import FRAGMENTS
from netlift.launching.launch import drop_launches
from netlift.privacy.consent import Refusals
from netlift.privacy.leftovers import Leftovers, named_after, stored_ids
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.warehouse import build
from netlift.warehouse.erasure import erase_published
from netlift.workspace import Workspace

_FILE = "searched.json"
_IDS = pl.Schema({name: FRAGMENTS[name] for name in ("session_id", "user_key")})


class _Searched(msgspec.Struct, frozen=True):
    """The parts that hold no forgotten id, and a digest of the erasures that they were searched for."""

    erasures: str = ""
    parts: frozenset[str] = frozenset()


def enforce(
    workspace: Workspace, lake: Lake, pseudonyms: Pseudonyms, ids: Collection[str] | None = None
) -> None:
    """After a landing, only new parts are searched. `forget` gives `ids`, and all parts are."""
    if not (refusals := Refusals(lake, pseudonyms)):
        return
    digest = hashlib.sha256(" ".join(sorted(refusals.erased_keys)).encode()).hexdigest()
    searched = msgspec.json.decode(lake.get(_FILE) or b"{}", type=_Searched)
    is_thorough = ids is not None or searched.erasures != digest
    skipped = frozenset() if is_thorough else searched.parts
    if is_thorough:
        # Until this search ends, it is due again.
        lake.delete(_FILE)
    if refusals.erased_keys:
        parts = lake.parts("fragments")
        new = lake.read([part for part in parts if part.path not in skipped], _IDS)["session_id"].unique()
        stored = lake.read(parts, _IDS)
        refusals.add(named_after(stored, new.to_list(), refusals.is_erased_user, refusals.session_key))
    withdrawn = refusals.enforce()
    leftovers = Leftovers(refusals, ids or ())
    mask(lake, skipped, leftovers.columns, leftovers.changes)
    if withdrawn or is_thorough:
        selection = read_selection(lake)
        store_selection(
            lake, msgspec.structs.replace(selection, sessions=stored_ids(refusals, selection.sessions))
        )
        # Deleted rows linger in a database file's free blocks.
        build.discard(workspace)
        delete_quotations(workspace)
        erase_published(
            workspace,
            lambda keys: refusals.cover(keys) | refusals.erased(keys),
            leftovers.columns,
            leftovers.changes,
        )
    if (done := _Searched(digest, frozenset(part.path for part in lake.parts()))) != searched or is_thorough:
        lake.put(_FILE, msgspec.json.encode(done))


def delete_draws(workspace: Workspace, config: Config, is_gone: Callable[[str], bool]) -> None:
    """The table of launches has sessions' ids without their namespace."""
    prefixes = {"", *(f"{source.namespace}/" for source in config.sources if source.namespace)}
    drop_launches(workspace.launches, lambda name: any(is_gone(prefix + name) for prefix in prefixes))


def delete_quotations(workspace: Workspace) -> None:
    """The files beside the databases that may quote a session. dbt's errors can quote a row."""
    build.clear_scratch(workspace)
    logs = (each.build / "dbt" / "logs" for each in (workspace, workspace.scratch()))
    for folder in (workspace.private, workspace.build / "spill", *logs):
        shutil.rmtree(folder, ignore_errors=True)
