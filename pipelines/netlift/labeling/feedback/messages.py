"""Files of messages: a team's JSON Lines, and the written examples that ship."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from netlift.errors import UsageError
from netlift.labeling.classifier import ACTIONS, LABELS, Exchange

WRITTEN = Path(__file__).with_name("examples")


class Example(msgspec.Struct, frozen=True):
    exchange: Exchange
    labels: frozenset[str]
    # Whose message it is. Cross-validation keeps a source's messages together.
    source: str = ""
    language: str = ""


class Row(msgspec.Struct, frozen=True):
    """A line of a file, as it was written and as an exchange."""

    place: str
    fields: dict[str, Any]
    exchange: Exchange

    def example(self) -> Example:
        labels = parse_labels(self.fields.get("labels"), self.place)
        source, language = (str(self.fields.get(name) or "") for name in ("source", "lang"))
        return Example(self.exchange, labels, source, language)


def parse_labels(given: object, place: str) -> frozenset[str]:
    """A list of names or one string of them, in any letter case."""
    if not isinstance(given, str | list):
        raise UsageError(f'{place} has no list of "labels". Write [] where none applies.')
    text = (given if isinstance(given, str) else " ".join(map(str, given))).lower()
    words = re.findall(r"""[^\s,;|/+\[\]'"]+""", re.sub(r"change[ -]+of[ -]+mind", "change_of_mind", text))
    labels = frozenset(words) - {"none"}
    if unknown := sorted(labels - set(LABELS)):
        raise UsageError(f"{place} has the label {unknown[0]!r}. Use {', '.join(LABELS)}.")
    return labels


def read_objects(lines: Iterable[bytes], name: str, needed: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line's place and JSON object, which must have the key `needed`."""
    advice = f'Write one object a line: {{"{needed}": "..."}}.'
    for number, line in enumerate(lines, 1):
        if not line.removeprefix(codecs.BOM_UTF8).strip():
            continue
        place = f"{name}, line {number},"
        try:
            fields = json.loads(line.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise UsageError(f"{place} is not UTF-8. Save the file as UTF-8.") from error
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{place} is not JSON. {advice}") from error
        if not isinstance(fields, dict) or needed not in fields:
            raise UsageError(f'{place} has no "{needed}". {advice}')
        yield place, fields


def read_rows(lines: Iterable[bytes], name: str) -> Iterator[Row]:
    for place, fields in read_objects(lines, name, "text"):
        texts = {key: fields[key] for key in Exchange.__struct_fields__ if fields.get(key) is not None}
        # A team's file may have a field of this name that means something else.
        texts["action"] = action if (action := str(texts.get("action")).strip().lower()) in ACTIONS else ""
        if wrong := [key for key, value in texts.items() if not isinstance(value, str)]:
            raise UsageError(f'{place} has a "{wrong[0]}" that is not a string. Put it in quotes.')
        yield Row(place, fields, Exchange(**{"text": "", **texts}))


def written_examples() -> list[Example]:
    """Model-written and model-labelled. A file for each language, with labels, context, previous, text."""
    examples = []
    for path in sorted(WRITTEN.glob("*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines()[1:]:
            labels, context, previous, text = line.replace("\\n", "\n").split("\t")
            names = frozenset(labels.split(",")) - {""}
            examples.append(Example(Exchange(text, context, previous), names, language=path.stem))
    return examples


def truth(examples: Sequence[Example]) -> NDArray[np.bool_]:
    """A row for each example and a column for each of LABELS."""
    marks = [[label in example.labels for label in LABELS] for example in examples]
    return np.array(marks, bool).reshape(-1, len(LABELS))
