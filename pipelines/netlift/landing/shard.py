"""One worker's share of landing. It writes Parquet parts, which the caller commits."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import msgspec
import polars as pl

from netlift import readers
from netlift.config.sources import Source
from netlift.lake import Lake, Part
from netlift.lake.tables import HOLDINGS, REJECTS
from netlift.landing.agent_folders import SQLITE
from netlift.landing.attribution import find_account
from netlift.landing.discovery import LogFile
from netlift.landing.file_reader import FileReader
from netlift.landing.ledger import LEDGER, read_files
from netlift.landing.writer import Writer
from netlift.privacy.people import without_flattened
from netlift.privacy.redaction import Redactor

_FINGERPRINT_BYTES = 8192


@dataclass(frozen=True)
class Landing:
    """What every shard of one landing shares."""

    lake: Lake
    redactor: Redactor
    run_id: str
    require_consent: bool = False

    def file_key(self, file: LogFile) -> str:
        return self.redactor.pseudonyms.of("file", ascii(str(file.path)))

    def recipe(self, source: Source) -> str:
        """A hash of the settings and code versions that decide how a file is landed."""
        settings = msgspec.json.encode(msgspec.structs.replace(source, path=""), order="deterministic")
        recipe = settings, readers.VERSION, self.redactor.version, self.require_consent
        return self.redactor.pseudonyms.of("recipe", repr(recipe))

    def stamp(self, file: LogFile) -> str:
        """Changes when the file must be read again."""
        return f"{file.size}:{file.modified_ns}:{self.recipe(file.source)}"

    def fingerprint(self, file: LogFile, size: int) -> str | None:
        """A hash of both ends of the first `size` bytes. Appending to the file does not change it."""
        try:
            with file.path.open("rb", buffering=0) as stream:
                head = stream.read(min(size, _FINGERPRINT_BYTES))
                stream.seek(size - len(head) if len(head) == _FINGERPRINT_BYTES else 0)
                ends = head + stream.read(len(head))
            if head.startswith(SQLITE):
                # Rows can be deleted without a change to either end.
                return None
        except OSError:
            return None
        return self.redactor.pseudonyms.of("content", hashlib.sha256(ends).hexdigest())


def land_shard(
    landing: Landing, files: Sequence[LogFile], suffixes: Mapping[str, str] | None = None
) -> list[Part]:
    """`suffixes` has new ones, by file key, for the ids of sessions that are named after their files."""
    keys = [landing.file_key(file) for file in files]
    known = read_files(landing.lake, HOLDINGS).filter(pl.col("file_key").is_in(keys))
    earlier = {row["file_key"]: row for row in known.iter_rows(named=True)}
    rows, rejects = [], []
    with ThreadPoolExecutor(1) as thread:
        writer = Writer(landing.lake, landing.redactor, landing.run_id, thread)
        for file, key in zip(files, keys, strict=True):
            fingerprint = landing.fingerprint(file, file.size)
            before = earlier.get(key)
            suffix = (suffixes or {}).get(key) or (before and before["name_suffix"]) or ""
            reader = FileReader(file, require_consent=landing.require_consent, name_suffix=suffix)
            user = None
            for session in reader.sessions():
                user = user or find_account(session)
                writer.add(session, file.source.name, key)
            writer.refused |= reader.refused
            rejects += [
                (key, landing.run_id, reject.line, reject.reason) for reject in reader.account.rejects
            ]
            continues = bool(
                before
                and reader.whole
                and before["fingerprint"]
                and before["fingerprint"] == landing.fingerprint(file, before["size"])
            )
            rows.append(
                (
                    _describe(landing, file, reader, user)
                    | {"file_key": key, "fingerprint": fingerprint, "name_suffix": suffix},
                    continues,
                )
            )
        parts = writer.finish()
    for row, continues in rows:
        key = row["file_key"]
        held = writer.held[key]
        row["sessions"], row["duplicates"] = len(held), writer.duplicates[key]
        row["without_consent"] += writer.withheld[key]
        if continues and not held and not row["without_consent"]:
            # The readers make nothing of what they once read, so that reading stands until there is another.
            held = earlier[key]["current"] or []
        row |= _fragment_lists(held, earlier.get(key), row["recipe"], continues=continues)
    redactor, ledger = landing.redactor, pl.DataFrame([row for row, _ in rows], LEDGER)
    ledger = ledger.with_columns(
        redactor.text(ledger["file"]),
        redactor.names(ledger["source"]),
        redactor.documents(ledger["ignored_types"]),
    )
    parts.append(landing.lake.write("files", ledger))
    if rejects:
        frame = pl.DataFrame(rejects, REJECTS, orient="row")
        parts.append(landing.lake.write("rejects", frame.with_columns(redactor.text(frame["reason"]))))
    return parts


def _describe(landing: Landing, file: LogFile, reader: FileReader, user: str | None) -> dict[str, Any]:
    account = reader.account
    name = f"{file.source.namespace}/{reader.name.stem}"
    return {
        "name_key": landing.redactor.pseudonyms.of("name", name) if account.event_digests else None,
        "event_digests": account.event_digests,
        "stamp": landing.stamp(file),
        "size": file.size,
        "recipe": landing.recipe(file.source),
        "read_again_at": reader.read_again_at,
        "source": file.source.name,
        "file": without_flattened(user, str(file.path).encode(errors="replace").decode()),
        "source_format": account.source_format,
        "status": reader.status,
        "records": account.records,
        "rejected": len(account.rejects),
        "pending": account.pending,
        "ignored": sum(account.ignored.values()),
        "ignored_types": json.dumps(account.ignored, sort_keys=True),
        "without_consent": reader.without_consent,
        "in_last_run": True,
        "run_id": landing.run_id,
    }


def _fragment_lists(
    ids: list[int], before: dict[str, Any] | None, recipe: str, *, continues: bool
) -> dict[str, Any]:
    """If the file was only appended to, new fragments replace the old. Otherwise the old become history."""
    current = set(ids)
    last, history = (
        set(before[name] or ()) - current if before else set() for name in ("current", "history")
    )
    return {
        "current": sorted(current),
        "history": sorted(history if continues else history | last),
        "replaced": sorted(last) if continues else [],
        "recipe_changed": before is not None and before["recipe"] != recipe,
    }
