"""The page of `netlift why`. It quotes sessions, so it is kept apart from the reports."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from netlift.assembly.transcripts import Step
from netlift.reporting.page import read_assets
from netlift.reporting.templating import templates
from netlift.reporting.why import sentences
from netlift.studies.why.figures import Explanation
from netlift.studies.why.matching import Match
from netlift.warehouse.explanation import Signal, Story
from netlift.workspace import OWNER_ONLY, Workspace

_LONGEST_WORDS, _LONGEST_OUTPUT = 1200, 500
# In a longer session, only the user's messages, the signals and the steps before them are shown.
_MOST_STEPS = 30
_FAILED = ("failed", "timeout")
_DELETED = re.compile(r"\[TEXT\](#\w+)?")


@dataclass(frozen=True)
class Line:
    """A step with its signals, or signals that belong to no step."""

    skipped_before: int
    speaker: str = ""
    is_call: bool = False
    words: str = ""
    output: str = ""
    outcome: str = ""
    signals: Sequence[Signal] = ()


@dataclass(frozen=True)
class Transcript:
    level: str
    story: Story
    lines: Sequence[Line]


def transcribe(level: str, story: Story, steps: Sequence[Step], *, keep_text: bool) -> Transcript:
    return Transcript(level, story, list(_lines(story, steps, keep_text)))


def write_page(
    workspace: Workspace,
    found: Explanation,
    matches: Sequence[tuple[Match, Sequence[Transcript]]],
    *,
    about: str,
    recommendation: str,
) -> Path:
    """The caller holds the writer's lock, so that no erasure can pass it by."""
    page = templates().get_template("why.html.jinja")
    text = page.render(
        found=found, matches=matches, about=about, advice=recommendation, assets=read_assets(), say=sentences
    )
    # A level's name can be anything, so the digest tells apart those that are spelled alike here.
    names = (re.sub(r"[^A-Za-z0-9.]+", "-", name)[:60] for name in (found.candidate, found.baseline))
    digest = hashlib.sha256(repr((found.population, found.candidate, found.baseline)).encode()).hexdigest()
    path = workspace.private / f"why-{'-against-'.join(names)}-{digest[:6]}.html"
    workspace.private.mkdir(OWNER_ONLY, exist_ok=True)
    with TemporaryDirectory(dir=workspace.private) as folder:
        (staged := Path(folder, path.name)).touch(0o600)
        staged.write_text(text, encoding="utf-8")
        return staged.replace(path)


def _lines(story: Story, steps: Sequence[Step], keep_text: bool) -> Iterator[Line]:
    signals: dict[int, list[Signal]] = defaultdict(list)
    for signal in story.signals:
        signals[signal.position].append(signal)
    outcomes = {call.position: call.outcome for call in story.calls}
    by_position = {step.position: step for step in steps}
    positions, skipped = sorted({*by_position, *signals}), 0
    is_notable = [p in signals or (by_position[p].speaker == "user") for p in positions] + [True]
    for place, position in enumerate(positions):
        if len(positions) > _MOST_STEPS and not (is_notable[place] or is_notable[place + 1]):
            skipped += 1
            continue
        line = Line(skipped, signals=signals[position])
        if step := by_position.get(position):
            outcome = outcomes.get(position, "")
            words = step.words if keep_text and not _DELETED.fullmatch(step.words or "") else None
            output = (step.output or "") if keep_text and outcome in _FAILED else ""
            line = Line(
                skipped,
                f"sub-agent: {step.speaker}" if step.is_delegated else step.speaker,
                step.is_call,
                _shortened(words or "", _LONGEST_WORDS),
                _shortened(output, _LONGEST_OUTPUT),
                outcome,
                line.signals,
            )
        yield line
        skipped = 0


def _shortened(text: str, most: int) -> str:
    """Keeps both ends: a request often comes last, and so does an error."""
    text = text.strip()
    return text if len(text) <= most else f"{text[: most // 2]}\n…\n{text[-most // 2 :]}"
