"""Checking the lake's files against what the manifests say of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from netlift.errors import DamageError
from netlift.lake.store import REMEDY, WORK, Lake, Part

_NAMED = 3


@dataclass(frozen=True)
class Damage:
    # Relative to the lake.
    path: str
    fault: str
    # None for a file of state, which no manifest lists.
    part: Part | None = None


def find_damage(lake: Lake, *, contents: bool = False) -> list[Damage]:
    """Missing and resized parts, which takes one listing. With `contents`, every byte is read too."""
    parts, sizes = lake.parts(), lake.sizes()
    found = [
        Damage(part.path, fault, part)
        for part in parts
        if (fault := _wrong_size(part, sizes.get(part.path)) or (contents and _wrong_content(lake, part)))
    ]
    for path in sizes:
        if path.endswith(".json") and not path.startswith(("manifests/", f"{WORK}/")):
            try:
                msgspec.json.decode(lake.get(path) or b"")
            except ValueError:
                found.append(Damage(path, "is not valid JSON"))
    return found


def require_whole(lake: Lake) -> None:
    """Stops at a missing or resized part, and gives checksums to those without. The caller holds the lock."""
    refuse(lake, find_damage(lake))
    seal(lake)


def seal(lake: Lake) -> None:
    """Records the size and checksum of each part of format 1, once all its rows have been decoded."""
    if old := [part for part in lake.parts() if part.sha256 is None]:
        refuse(
            lake, [Damage(part.path, fault, part) for part in old if (fault := _wrong_content(lake, part))]
        )
        lake.relist([part.describing(lake.get(part.path) or b"") for part in old])


def refuse(lake: Lake, found: Sequence[Damage]) -> None:
    if found:
        named = "; ".join(f"{lake.url}/{each.path} {each.fault}" for each in found[:_NAMED])
        more = f", and {len(found) - _NAMED:,} more files are damaged" if len(found) > _NAMED else ""
        raise DamageError(f"The lake is damaged: {named}{more}. {REMEDY}")


def _wrong_size(part: Part, size: int | None) -> str | None:
    if size is None:
        return "is missing"
    return None if part.size in (None, size) else f"has {size:,} bytes in place of {part.size:,}"


def _wrong_content(lake: Lake, part: Part) -> str | None:
    if part.sha256:
        return None if part.describing(lake.get(part.path) or b"") == part else "does not match its checksum"
    try:
        rows = lake.read([part]).height
    except DamageError:
        return "cannot be read"
    return None if rows == part.rows else f"has {rows:,} rows in place of {part.rows:,}"
