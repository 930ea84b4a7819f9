"""The land step on workers: each reads some of the changed files."""

import os
from pathlib import Path
from typing import Self

import msgspec

from netlift.config.sources import Source
from netlift.lake.integrity import require_whole
from netlift.landing.discovery import LogFile
from netlift.landing.entire import Transcript
from netlift.landing.land import changed_files, divide
from netlift.landing.s3_objects import StoredObject
from netlift.landing.scope import find_scope
from netlift.landing.shard import Landing, land_shard
from netlift.privacy.redaction import Redactor
from netlift.steps.land import open_landing
from netlift.steps.runs.job import Job
from netlift.steps.shards.coordination import Output, Sharding, Worker, shard_count
from netlift.steps.shards.mailbox import Mailbox

_LEAST_BYTES = 512 << 20


class _File(msgspec.Struct, frozen=True):
    """A `LogFile` that can be encoded. A path is bytes, since it need not be valid text."""

    path: bytes | StoredObject | None
    transcript: Transcript | None
    size: int
    modified_ns: int
    source: Source

    @classmethod
    def of(cls, file: LogFile) -> Self:
        place = os.fsencode(file.path) if isinstance(file.path, Path) else file.path
        # msgspec cannot tell two kinds of dataclass apart in one field.
        path, transcript = (None, place) if isinstance(place, Transcript) else (place, None)
        return cls(
            path, transcript, file.size, file.modified_ns, msgspec.structs.replace(file.source, path="")
        )

    def restore(self) -> LogFile:
        path = Path(os.fsdecode(self.path)) if isinstance(self.path, bytes) else self.path or self.transcript
        assert path is not None
        return LogFile(path, self.size, self.modified_ns, self.source)


class LandTask(msgspec.Struct, frozen=True):
    files: list[_File]
    run_id: str
    patterns: tuple[str, ...]
    require_consent: bool


def _plan(job: Job, _: Mailbox) -> list[LandTask]:
    require_whole(job.lake)
    landing = open_landing(job)
    files = changed_files(landing, find_scope(job.workspace, job.config, job.run.request.paths).files)
    if job.lake.is_remote:
        # Workers may not have this disk.
        files = [file for file in files if isinstance(file.path, StoredObject)]
    return [
        LandTask(
            list(map(_File.of, shard)), landing.run_id, landing.redactor.patterns, landing.require_consent
        )
        for shard in divide(files, shard_count(job, sum(file.size for file in files), _LEAST_BYTES))
    ]


def _perform(task: LandTask, worker: Worker) -> Output:
    landing = Landing(
        worker.lake, Redactor(worker.pseudonyms, task.patterns), task.run_id, task.require_consent
    )
    return Output(land_shard(landing, [file.restore() for file in task.files]))


LAND_SHARDS = Sharding(
    LandTask,
    _plan,
    _perform,
    depends_on=lambda table: not table.startswith(("runs", "results/", "labels", "answers")),
)
