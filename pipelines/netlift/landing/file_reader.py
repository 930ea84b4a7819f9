"""Reads one file: the sessions that may be landed, and counts of everything else."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import PurePath

from netlift import readers
from netlift.landing.containers import folder_of, open_records
from netlift.landing.decompression import StreamEnd
from netlift.landing.discovery import LogFile
from netlift.landing.entire import Transcript
from netlift.landing.plausibility import find_impossible_value
from netlift.records import Account, Reject, Session

_CLOCK_SKEW = timedelta(hours=1)


def full_ids(session: Session) -> list[str]:
    """The session's id, then those that it absorbs, each with the namespace."""
    prefix = f"{session.namespace}/" if session.namespace else ""
    return [prefix + name for name in (session.session_id, *session.absorbs)]


class FileReader:
    """Reads one log file. The attributes are complete once `sessions` is exhausted."""

    def __init__(self, file: LogFile, *, require_consent: bool, name_suffix: str = "") -> None:
        self._file = file
        self._name_suffix = name_suffix
        self._require_consent = require_consent
        self.account = Account()
        # The ids of the sessions that say `consent: false`.
        self.refused: set[str] = set()
        self.without_consent = 0
        self.read_again_at: int | None = None
        # False if the file could not be read to its end.
        self.whole = True
        self._unreadable = False

    @property
    def status(self) -> str:
        if self.account.source_format:
            return "read"
        if self._unreadable:
            return "unreadable"
        return "unclaimed" if self._file.size and not self.account.pending else "empty"

    @property
    def name(self) -> PurePath:
        """A reader may name a session after its file, and a compressed copy must give the same name."""
        path = self._file.path
        name = path.stem if path.suffix.lower() in (".gz", ".zst", ".zstd") else path.name
        return PurePath(name.encode(errors="replace").decode())

    def sessions(self) -> Iterator[Session]:
        now = int((datetime.now(UTC) + _CLOCK_SKEW).timestamp() * 1e6)
        for session in self._read():
            if session.consent is False or (self._require_consent and not session.consent):
                self.without_consent += 1
                if session.consent is False:
                    self.refused.update(full_ids(session))
            elif reason := find_impossible_value(session):
                self.account.rejects.append(Reject(session.line, reason))
            elif (
                latest := max([session.started_at or 0, *[event.ts or 0 for event in session.events]])
            ) > now:
                self.account.rejects.append(Reject(session.line, "the session has a date in the future"))
                self.read_again_at = min(latest, self.read_again_at or latest)
                self.whole = False
            else:
                yield session

    def _read(self) -> Iterator[Session]:
        file, account, end = self._file, self.account, StreamEnd()
        name = f"{self.name.stem}{self._name_suffix}{self.name.suffix}"
        transcript = file.path if isinstance(file.path, Transcript) else None
        # A partial clone lacks it. That is no fault of a record, and its stamp changes once it is fetched.
        self._unreadable = transcript is not None and not transcript.blobs
        try:
            with open_records(file, end) as stream:
                for session in readers.read(stream, name, file.source, account, folder_of(file)):
                    yield transcript.attribute(session, file.source) if transcript else session
        except OSError as error:
            end.error = f"cannot read the file: {error.strerror or error}"
            self.read_again_at = 0
        self.whole &= account.is_whole
        if end.error:
            account.rejects.append(Reject(None, end.error))
            account.pending, self.whole, self._unreadable = 0, False, True
        elif end.truncated:
            account.pending = max(account.pending, 1)
