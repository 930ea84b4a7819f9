"""The file of `--export` and `--import`: a JSON line for each follow-up message."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from netlift.errors import UsageError
from netlift.labeling.classifier import Exchange
from netlift.labeling.feedback.messages import parse_labels, read_objects


@dataclass(frozen=True)
class Message:
    """A message to review. Its id tells nothing, but for which messages share a session."""

    id: str
    exchange: Exchange
    labels: tuple[str, ...] | None = None

    @property
    def session(self) -> str:
        return self.id.partition("-")[0]


def write_messages(path: Path, messages: Sequence[Message]) -> None:
    rows = (
        {
            "id": message.id,
            **{name: getattr(message.exchange, name) for name in ("text", "context", "previous")},
            "labels": message.labels,
        }
        for message in messages
    )
    # Editors and Python take these for line ends.
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    try:
        with open(
            path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.writelines(json.dumps(row, ensure_ascii=False).translate(breaks) + "\n" for row in rows)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


def read_answers(path: Path) -> dict[str, frozenset[str] | None]:
    """By id. None is a row that was not filled in, and an empty set is a message with no label."""
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    answers: dict[str, frozenset[str] | None] = {}
    for place, fields in read_objects(lines, str(path), "id"):
        given = [value for key, value in fields.items() if key.strip().lower() in ("labels", "label")]
        name = str(fields["id"]).strip().lower()
        filled = {parse_labels(value, place) for value in given if not _is_blank(value)}
        if (earlier := answers.get(name)) is not None:
            filled.add(earlier)
        if len(filled) > 1:
            raise UsageError(f"{place} gives the id {name!r} a second, different set of labels. Keep one.")
        answers[name] = next(iter(filled), None)
    return answers


def _is_blank(value: object) -> bool:
    """A spreadsheet or a data frame gives an untouched cell back in these forms."""
    if isinstance(value, list):
        return bool(value) and all(map(_is_blank, value))
    return value is None or (isinstance(value, str) and not value.strip())
