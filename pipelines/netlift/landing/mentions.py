"""Collects the people that each session of a batch shows, and replaces them in all of its rows."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import polars as pl
from msgspec.structs import force_setattr

from netlift.parsing.home_folders import locate
from netlift.privacy import people
from netlift.privacy.hashed_people import HashedPeople
from netlift.privacy.people import Known
from netlift.privacy.pseudonyms import Pseudonyms
from netlift.privacy.rules.control_sequences import strip_controls
from netlift.records import Call, Session

TEXTS = ("text", "command", "arguments", "output", "path")
_END = 1000
# A user id that is unlikely to be an ordinary word or number too.
_DISTINCTIVE = re.compile(r"(?=.*[^\W\d])(?=.*[\W\d_]).{5,200}|.{8,200}")


class Shown(NamedTuple):
    """What a session showed before its text was truncated."""

    session: Session
    account: str | None
    text: str
    # The people in outputs that only their commands show to be names.
    answers: set[Known]


def read_shown(session: Session, account: str | None) -> Shown:
    """Reads a session's text before it is truncated, and removes its colour codes in place."""
    shown = _all_text(session)
    if "\x1b" in shown or "\\u001" in shown:
        for event in session.events:
            for name in TEXTS:
                if (text := getattr(event, name, None)) and ("\x1b" in text or "\\u001" in text):
                    force_setattr(event, name, strip_controls(text))
        shown = _all_text(session)
    answers: set[Known] = set()
    for event in session.events:
        if type(event) is Call and event.command and event.output:
            answers.update(people.find_answers(event.command, event.output))
    return Shown(session, account, shown, answers)


def find_mentions(sessions: Sequence[Shown]) -> list[set[Known]]:
    return list(map(_mentions, sessions, people.find_known([each.text for each in sessions])))


def _mentions(shown: Shown, found: set[Known]) -> set[Known]:
    session, account, known = shown.session, shown.account, found | shown.answers
    if known and session.folder:
        # The words of a project's path are all over its code.
        words = set(re.split(r"[\W_]+", "/".join(locate(session.folder[:4096]).below).lower()))
        known = {each for each in known if not people.is_named_after(each, words)}
    if account:
        known.update(people.as_account(account))
    if session.user_name:
        known.update(people.as_person(session.user_name[:200], (session.user_id or "").partition("@")[0]))
    if session.user_id and (session.user_id in shown.text or session.features):
        known |= _as_ids({session.user_id})
    return known


def _as_ids(users: set[str | None]) -> set[Known]:
    return {("id", user) for user in users if user and _DISTINCTIVE.fullmatch(user)}


def replace_in_features(known: frozenset[Known], document: str) -> str:
    features = msgspec.json.decode(document)
    safe = {
        name: people.replace_known(known, value) if isinstance(value, str) else value
        for name, value in features.items()
    }
    return document if safe == features else msgspec.json.encode(safe).decode()


def _all_text(session: Session) -> str:
    texts: list[str | None] = [session.branch and f"On branch {session.branch}"]
    for event in session.events:
        if not isinstance(event, Call):
            texts.append(event.text)
        elif event.is_shell:
            texts += event.command, event.output, event.arguments
        else:
            texts += event.command, _ends(event.output), _ends(event.arguments), event.path
    return "\n".join(filter(None, texts))


def _ends(text: str | None) -> str | None:
    """Files that were read or written are most of a log, and only much shorter ends of them are kept."""
    return f"{text[:_END]}\n{text[-_END:]}" if text and len(text) > 2 * _END else text


class Mentions:
    """What one fragment shows applies to the others of its session, such as a sub-agent's."""

    def __init__(self) -> None:
        self._known: defaultdict[str, set[Known]] = defaultdict(set)
        self._users: dict[str, set[str | None]] = {}
        # For each fragment.
        self._sessions: list[str] = []

    def add(self, session_id: str, known: set[Known], user: str | None) -> None:
        self._sessions.append(session_id)
        users = self._users.setdefault(session_id, set())
        users.add(user)
        # A fragment has been searched only for the id that it declares itself.
        if known := known | _as_ids(users) if len(users) > 1 else known:
            self._known[session_id] |= known

    def describe(self, fragments: list[dict[str, Any]], pseudonyms: Pseudonyms) -> None:
        """Replaces the people in each fragment's features, and notes who they were, in place."""
        hashed = HashedPeople(pseudonyms)
        for row, session in zip(fragments, self._sessions, strict=True):
            known = frozenset(self._known.get(session, ()))
            row["people"] = hashed.hash(known | _as_ids(self._users[session]))
            if known and "features" in row:
                row["features"] = replace_in_features(known, row["features"])

    def replace(self, texts: pl.Series, owners: pl.Series) -> pl.Series:
        """`owners` has each text's fragment. Run it after the other rules: a name may be part of a secret."""
        if not self._known:
            return texts
        known = {session: frozenset(each) for session, each in self._known.items()}
        by_fragment = [known.get(session, frozenset()) for session in self._sessions]
        rows = (texts.is_not_null() & pl.Series(list(map(bool, by_fragment))).gather(owners)).arg_true()
        replaced = [
            people.replace_known(by_fragment[owner], text)
            for text, owner in zip(texts.gather(rows).to_list(), owners.gather(rows).to_list(), strict=True)
        ]
        return texts.clone().scatter(rows, replaced) if replaced else texts
