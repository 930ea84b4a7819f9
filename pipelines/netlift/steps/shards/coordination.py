"""How a step is split into tasks, how a worker does one, and how the step gathers the results.

Only the step commits, and it does itself whatever is missing or out of date. So a shard may be repeated or
lost, and the tables stay those of one process.
"""

import hashlib
import hmac
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypedDict, TypeVar

import msgspec

from netlift.lake import Lake, Part
from netlift.privacy.pseudonyms import Pseudonyms, load_pseudonyms
from netlift.steps.runs.job import Job
from netlift.steps.shards.mailbox import Mailbox, clear_abandoned, decode, encode
from netlift.workspace import Workspace

log = logging.getLogger(__name__)

Task = TypeVar("Task")

# Airflow's default limit on mapped tasks.
_MOST_SHARDS = 1024


class Ticket(TypedDict):
    """Where one worker's task is. A scheduler stores and shows it, so it holds nothing private."""

    lake: str
    endpoint: str | None
    run_id: str
    step: str
    number: int


class Worker(msgspec.Struct, frozen=True):
    """What a task can use. A worker may have no workspace."""

    lake: Lake
    pseudonyms: Pseudonyms
    mailbox: Mailbox


class Output(msgspec.Struct, frozen=True):
    """What a task made."""

    # Written to the lake, for the step to commit.
    parts: Sequence[Part] = ()
    # Anything else, encoded, for the step to read with `gathered`.
    record: bytes | None = None


class _Envelope(msgspec.Struct, frozen=True):
    """An encoded task or output, with a digest of the lake that it holds for."""

    lake_digest: str
    content: bytes


class Shards(Protocol):
    def split(self, job: Job, step: str) -> list[Ticket]: ...
    def work(self, ticket: Ticket, workspace: Workspace) -> str: ...
    def gather(self, job: Job, step: str) -> None: ...


@dataclass(frozen=True)
class Sharding(Generic[Task]):
    """One step's way to divide its work."""

    task_type: type[Task]
    # May leave in the mailbox what all the tasks share.
    plan: Callable[[Job, Mailbox], Sequence[Task]]
    perform: Callable[[Task, Worker], Output]
    # Whether a change to this table of the lake puts a task out of date.
    depends_on: Callable[[str], bool]

    def split(self, job: Job, step: str) -> list[Ticket]:
        lake, run = job.lake, job.run
        run.state.shards.pop(step, None)
        run.counts.pop(f"{step}_shards", None)
        clear_abandoned(lake, {folder.name for folder in job.folder.parent.iterdir()})
        mailbox = _open(job.workspace, lake, run.run_id, step).mailbox
        mailbox.clear()
        if len(tasks := self.plan(job, mailbox)) < 2:
            return []
        digest = self._digest(lake)
        for number, task in enumerate(tasks):
            mailbox.put(f"task-{number}", _Envelope(digest, encode(task)))
        run.state.shards[step] = run.counts[f"{step}_shards"] = len(tasks)
        return [
            Ticket(lake=lake.url, endpoint=lake.endpoint, run_id=run.run_id, step=step, number=number)
            for number in range(len(tasks))
        ]

    def work(self, ticket: Ticket, workspace: Workspace) -> str:
        """Of the workspace it needs only the key, which the environment can give instead."""
        lake, number = Lake(ticket["lake"], ticket["endpoint"]), ticket["number"]
        worker, digest = _open(workspace, lake, ticket["run_id"], ticket["step"]), self._digest(lake)
        task = worker.mailbox.get(f"task-{number}", _Envelope)
        done = worker.mailbox.get(f"output-{number}", _Envelope)
        if task is None or task.lake_digest != digest or done is not None:
            return "Nothing to do: the shard is done, or another run has changed the lake."
        output = self.perform(decode(task.content, self.task_type), worker)
        now = Lake(lake.url, lake.endpoint)
        if self._digest(now) == digest:
            worker.mailbox.put(f"output-{number}", _Envelope(digest, encode(output)))
            rows = sum(part.rows for part in output.parts)
            return f"Shard {number} of {ticket['step']} is done. It wrote {rows:,} rows to the lake."
        # They may hold a user who was forgotten meanwhile.
        _delete_uncommitted(now, output.parts)
        return "The shard's work is discarded: another run has changed the lake."

    def gather(self, job: Job, step: str) -> None:
        if not (count := job.run.state.shards.get(step)):
            return
        lake, digest = job.lake, self._digest(job.lake)
        mailbox = _open(job.workspace, lake, job.run.run_id, step).mailbox
        written: list[Part] = []
        used: list[Output] = []
        for number in range(count):
            if envelope := mailbox.get(f"output-{number}", _Envelope):
                output = decode(envelope.content, Output)
                written += output.parts
                if envelope.lake_digest == digest and all(map(lake.holds, output.parts)):
                    used.append(output)
        lake.commit(part for output in used for part in output.parts)
        _delete_uncommitted(lake, written)
        for record in filter(None, (output.record for output in used)):
            (partial := job.folder / "output.partial").write_bytes(record)
            partial.replace(job.folder / f"output-{hashlib.sha256(record).hexdigest()}")
        mailbox.clear()
        job.run.counts[f"{step}_shards_used"] = len(used)
        log.info("Gathered %d of %d shards. This task does the rest.", len(used), count)

    def _digest(self, lake: Lake) -> str:
        paths = sorted(part.path for part in lake.parts() if self.depends_on(part.table))
        return hashlib.sha256(" ".join(paths).encode()).hexdigest()


def gathered(job: Job) -> list[bytes]:
    """The records that workers have made for this run. They last as long as it does."""
    return [path.read_bytes() for path in job.folder.glob("output-*")]


def shard_count(job: Job, amount: int, least_share: int) -> int:
    """Unless `shards` is set, each gets `least_share`. With much less, its task costs more than its work."""
    return job.config.shards or min(amount // least_share, _MOST_SHARDS)


def count_fragments(lake: Lake) -> int:
    return sum(part.rows for part in lake.parts("fragments"))


def _open(workspace: Workspace, lake: Lake, run_id: str, step: str) -> Worker:
    pseudonyms = load_pseudonyms(workspace, lake)
    return Worker(
        lake, pseudonyms, Mailbox(lake, hmac.digest(pseudonyms.key, b"mailbox", "sha256"), run_id, step)
    )


def _delete_uncommitted(lake: Lake, parts: Sequence[Part]) -> None:
    for part in set(parts) - set(lake.parts()):
        lake.delete(part.path)
