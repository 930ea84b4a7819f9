"""What landing would make of some files, worked out in memory."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import force_setattr, replace

from netlift.landing.discovery import LogFile
from netlift.landing.reading import Intake, full_ids
from netlift.privacy.redaction import Redactor
from netlift.readers.summary import Summary, summarise
from netlift.records import Call, Mark, Message, Session

_TEXTS = ("text", "command", "arguments", "output", "content")
_DECLARED = ("model", "turn_total", "tool_call_total", "shell_call_total")
_encode = msgspec.json.Encoder(order="deterministic").encode


@dataclass
class Preview:
    """Everything in it is redacted."""

    sessions: list[Summary] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    # One line for each reject, unclaimed file and ignored type.
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Copy:
    """A fragment without its text, and how full each of its records was."""

    session: Session
    fullness: Counter[str]

    def precedence(self, key: str | None = None) -> tuple[int, int]:
        return self.session.updated_at or 0, self.fullness[key] if key else self.fullness.total()


def preview(files: Sequence[LogFile], redactor: Redactor, *, require_consent: bool) -> Preview:
    found = Preview()
    copies: defaultdict[str, dict[bytes, _Copy]] = defaultdict(dict)
    read: Counter[str] = Counter()
    ignored: Counter[str] = Counter()
    refused: set[str] = set()
    owners: dict[str, str] = {}
    for file in files:
        intake = Intake(file, require_consent=require_consent)
        for session in intake.sessions():
            digest = hashlib.sha256(_encode(replace(session, line=None))).digest()
            name, *absorbed = full_ids(session)
            copies[name].setdefault(digest, _without_text(session))
            read[name] += 1
            owners |= {other: min(name, owners.get(other, name)) for other in absorbed}
        account = intake.account
        refused |= intake.refused
        ignored.update(account.ignored)
        found.counts.update(
            {f"files_{intake.status}": 1},
            records=account.records,
            rejected=len(account.rejects),
            pending=account.pending,
            without_consent=intake.without_consent,
        )
        if intake.status == "unclaimed":
            found.notes.append(f"No reader claims {file.path}.")
        found.notes += [
            f"{file.path}:{f'{each.line}:' if each.line else ''} {each.reason}" for each in account.rejects
        ]
    for name in owners.keys() & copies.keys():
        if (owner := _owner(name, owners)) != name:
            copies[owner] |= copies.pop(name)
            read[owner] += read.pop(name)
    for name in {_owner(name, owners) for name in refused} & copies.keys():
        found.counts["without_consent"] += read.pop(name)
        del copies[name]
    found.counts.update(
        ignored=ignored.total(),
        sessions=read.total(),
        duplicates=read.total() - sum(map(len, copies.values())),
    )
    if ignored:
        found.notes.append(
            "Ignored: " + ", ".join(f"{kind} ({count:,})" for kind, count in ignored.most_common()) + "."
        )
    summaries = [summarise(_merge(list(each.values()))) for each in copies.values()]
    ids = redactor.name_list(list(copies))
    models = redactor.name_list([each.model or "" for each in summaries])
    found.sessions = [
        replace(each, session_id=name, model=model or None)
        for each, name, model in zip(summaries, ids, models, strict=True)
    ]
    found.notes = redactor.lines(found.notes)
    return found


def _owner(name: str, owners: dict[str, str]) -> str:
    """The end of a chain of absorptions. In a circle, each id keeps its own session."""
    chain = [name]
    while chain[-1] in owners:
        if owners[chain[-1]] in chain:
            return name
        chain.append(owners[chain[-1]])
    return chain[-1]


def _without_text(session: Session) -> _Copy:
    fullness: Counter[str] = Counter()
    for event in session.events:
        fullness[event.key] += 1 + (getattr(event, "exit_code", None) is not None)
        for name in _TEXTS:
            if text := getattr(event, name, None):
                fullness[event.key] += len(text)
                force_setattr(event, name, "")
    return _Copy(session, fullness)


def _merge(copies: list[_Copy]) -> Session:
    """As the warehouse does: the later copy of a record wins, then the fuller one."""
    if len(copies) == 1:
        return copies[0].session
    winners: dict[str, _Copy] = {}
    for copy in copies:
        for key in copy.fullness:
            if key not in winners or copy.precedence(key) > winners[key].precedence(key):
                winners[key] = copy
    events: list[Message | Call | Mark] = [
        event for copy in copies for event in copy.session.events if winners[event.key] is copy
    ]
    ranked = [copy.session for copy in sorted(copies, key=_Copy.precedence, reverse=True)]
    declared = {
        name: next((value for each in ranked if (value := getattr(each, name)) is not None), None)
        for name in _DECLARED
    }
    return replace(
        ranked[0],
        events=tuple(sorted(events, key=lambda event: (event.rank, event.position))),
        started_at=min((each.started_at for each in ranked if each.started_at), default=None),
        **declared,
    )
