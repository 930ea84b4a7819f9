"""Spreading a step over a scheduler's workers.

A split leaves orders in the lake, workers leave their results there, and the step first gathers those.
Only the step commits, and it does itself whatever is missing or out of date. So a shard may be repeated,
or lost, and the tables stay those of one process.
"""

import hashlib
import hmac
import logging
from collections.abc import Sequence

from netlift.lake import Lake, Part
from netlift.lake.handover import Handover, clear_abandoned
from netlift.privacy.pseudonyms import load_pseudonyms
from netlift.steps import orders
from netlift.steps.runs.job import Job
from netlift.steps.tickets import Ticket
from netlift.workspace import Workspace

log = logging.getLogger(__name__)


def split_land(job: Job) -> None:
    _leave(job, "land", orders.landing(job))


def split_label(job: Job) -> None:
    _leave(job, "label", orders.labelling(job))


def split_estimate(job: Job) -> None:
    _leave(job, "estimate", *orders.estimation(job))


def work(ticket: Ticket, workspace: Workspace) -> None:
    """Does one shard. Of the workspace it needs only the key, which the environment can give instead."""
    lake, step, number = Lake(ticket["lake"], ticket["endpoint"]), ticket["step"], ticket["number"]
    handover = _handover(workspace, lake, ticket["run_id"], step)
    basis, order = handover.get(f"order-{number}") or (None, None)
    if order is None or basis != _basis(lake, step) or handover.get(f"result-{number}") is not None:
        log.info("Nothing to do: the shard is done, or another run has changed the lake.")
        return
    result = order(lake, handover.get("shared"))
    now = Lake(lake.url, lake.endpoint)
    if basis == _basis(now, step):
        handover.put(f"result-{number}", (basis, result))
    elif step != "estimate":
        # They may hold a user who was forgotten meanwhile.
        _discard(now, result)


def gather(job: Job, step: str) -> None:
    lake, count = job.lake, job.run.counts[f"{step}_shards"]
    handover, basis = _handover(job.workspace, lake, job.run.run_id, step), _basis(lake, step)
    results = [found for number in range(count) if (found := handover.get(f"result-{number}"))]
    if step == "estimate":
        used = results
        for _, result in results:
            orders.keep_pieces(job, *result)
    else:
        used = [parts for was, parts in results if was == basis and all(map(lake.holds, parts))]
        lake.commit(part for parts in used for part in parts)
        _discard(lake, [part for _, parts in results for part in parts])
    handover.clear()
    job.run.counts[f"{step}_shards_used"] = len(used)
    log.info("Gathered %d of %d shards. This task does the rest.", len(used), count)


def _leave(job: Job, step: str, shards: Sequence[orders.Order], shared: object = None) -> None:
    job.run.counts.pop(f"{step}_shards", None)
    clear_abandoned(job.lake, {folder.name for folder in job.folder.parent.iterdir()})
    if len(shards) < 2:
        return
    handover, basis = _handover(job.workspace, job.lake, job.run.run_id, step), _basis(job.lake, step)
    handover.clear()
    handover.put("shared", shared)
    for number, order in enumerate(shards):
        handover.put(f"order-{number}", (basis, order))
    job.run.counts[f"{step}_shards"] = len(shards)


def _handover(workspace: Workspace, lake: Lake, run_id: str, step: str) -> Handover:
    key = hmac.digest(load_pseudonyms(workspace, lake).key, b"handover", "sha256")
    return Handover(lake, key, run_id, step)


def _basis(lake: Lake, step: str) -> str:
    """A digest of the parts that a shard's result rests on. An estimate rests on its window instead."""
    if step == "estimate":
        return ""
    apart = ("runs", "results/", *(["labels"] if step == "land" else []))
    paths = sorted(part.path for part in lake.parts() if not part.table.startswith(apart))
    return hashlib.sha256(" ".join(paths).encode()).hexdigest()


def _discard(lake: Lake, parts: Sequence[Part]) -> None:
    """Deletes those that are not live."""
    for part in set(parts) - set(lake.parts()):
        lake.delete(part.path)
