"""Generates a session's messages and outputs from the templates in `phrases/`."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")

# In UTF-8 bytes, since a Chinese character says about as much as three Latin ones.
PARAGRAPH_BYTES = 200
LONG_BYTES = 650


@cache
def phrases(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "phrases" / f"{name}.toml").read_text(encoding="utf-8"))


class SessionText(dict[str, str]):
    """One session's templates. A lower-case slot keeps its first value; an upper-case one is drawn anew."""

    def __init__(self, language: str, category: str, rng: Random) -> None:
        self.rng = rng
        self.general = phrases(language)
        self.for_category = self.general[category]
        self.slots = phrases("tools")["slots"] | self.general["slots"]

    def __missing__(self, slot: str) -> str:
        if slot == "N":
            return str(2 + int(self.rng.random() * 97))
        if slot == "BIG":
            return str(100 + int(self.rng.random() * 9900))
        if slot == "HEX":
            return f"{self.rng.getrandbits(28):07x}"
        if slot.isupper():
            return self.fill(self.slots[slot.lower()])
        self[slot] = self.fill(self.slots[slot])
        return self[slot]

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.rng.random() * len(options))]

    def fill(self, templates: Sequence[str]) -> str:
        template = self.pick(templates)
        return template.format_map(self) if "{" in template else template

    def say(self, kind: str) -> str:
        return self.fill(self.for_category.get(kind) or self.general[kind])

    def typed(self, kind: str) -> str:
        """As people type: not all of them use capitals and full stops."""
        text = self.say(kind)
        return text.lower().rstrip(".。") if self.rng.random() < 0.25 else text

    def request(self, complexity: str) -> str:
        """One line, a paragraph, or long text with steps and perhaps code."""
        if complexity == "low":
            return self.typed("request")
        text = self.say("request")
        context = self.for_category["context"] + self.general["context"]
        for sentence in self.rng.sample(context, len(context)):
            if len(text.encode()) >= (PARAGRAPH_BYTES if complexity == "medium" else LONG_BYTES):
                break
            text += self.general["space"] + sentence.format_map(self)
        if complexity == "medium":
            return text
        steps = self.rng.sample(self.for_category["step"], self.rng.randint(4, 6))
        text += "\n\n" + "\n".join(f"{n}. {step.format_map(self)}" for n, step in enumerate(steps, 1))
        if self.for_category.get("pastes_code") and self.rng.random() < 0.6:
            text += f"\n\n```python\n{self.fill(phrases('tools')['snippets'])}\n```"
        return text
