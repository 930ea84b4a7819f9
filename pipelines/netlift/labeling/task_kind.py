"""The kind of task that a session's opening request asks for.

Each cue in task_kinds.toml that matches gives points to a kind, and the kind with the most wins. What the
request tells the agent to do counts for more than what it mentions: "add a test for the crash" is a test.
"""

import re
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
import polars as pl

_MAX_CHARACTERS, _LEAD_CHARACTERS = 800, 220
# A request with no more points than this for any kind is `other`.
_LEAST_POINTS = 0.5
# A plan is there to be carried out, whatever its headings ask or review. Most plans are for a feature.
_NOT_OF_A_PLAN, _PLAN_POINTS = ("question", "review", "planning"), 2

_PLAN = r"^(?:please )?implement (?:the following|this) plan:?"
_TITLE = r"^[#\s]*(?:(?:implementation )?plan(?: to|:| -| —)\s*)?(?:[a-z]+-\d+:? )?"
_COMMAND = r"^[/$]([a-z][\w:-]*)(?:\s|$)|^use the (\S+) skill"
# Code, links and folders would be taken for words. A file's own name stays, and that a link is to a PR.
_NAMES = r"(?s)```.*?(?:```|$)|https?://\S*?/(pull)/\S*|https?://\S+|[\w@.~-]*/[\w@./~-]*/"


class _Cue(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    place: Literal["command", "order", "sentence", "lead", "text"]
    points: float
    words: str = ""
    unspaced: str = ""


class _Cues(msgspec.Struct, frozen=True):
    groups: dict[str, str]
    kinds: dict[str, list[_Cue]]

    def matches(self, cue: _Cue) -> pl.Expr:
        # An ASCII word boundary keeps the search fast. After an accented letter there is none.
        words = cue.words and rf"(?-u:\b)(?:{cue.words})(?:(?-u:\b)|[ ,?]|$)"
        column, start = {
            "order": ("lead", "^(?:<courtesy>[ ,]+)*"),
            "sentence": ("text", r"(?:^|[.?!,:-] |\n)(?:<courtesy>[ ,]+)*"),
        }.get(cue.place, (cue.place, ""))
        pattern = f"{start}(?:{'|'.join(filter(None, (words, cue.unspaced)))})"
        pattern = re.sub(r"<(\w+)>", lambda name: f"(?:{self.groups[name[1]]})", pattern)
        return pl.col(column).str.contains(pattern.replace("\n", "|"))


def task_kinds(requests: pl.Series) -> pl.Series:
    """The kind of each opening request, or NULL where there is none."""
    text = pl.col("text")
    views = (
        requests.to_frame("text")
        .select(text.str.head(_MAX_CHARACTERS).str.to_lowercase().str.strip_chars().str.replace_all("’", "'"))
        .with_columns(
            is_plan=text.str.contains(f"{_PLAN}|^#+ "),
            command=pl.coalesce(text.str.extract(_COMMAND, 1), text.str.extract(_COMMAND, 2), pl.lit("")),
            text=text.str.replace(f"{_PLAN}|{_COMMAND}", "")
            .str.replace(_TITLE, "")
            .str.replace_all(_NAMES, " $1 ")
            .str.replace_all(r"[ \t*`/]{2,}|[\t*`/]", " ")
            .str.strip_chars(),
        )
        .with_columns(lead=text.str.extract(r"^(.*?)(?:[.?!] |[\n。]|$)").str.head(_LEAD_CHARACTERS))
    )
    points = _points()
    best = pl.concat_list(list(points.values())).list.arg_max()
    kind = best.replace_strict(dict(enumerate(points)), return_dtype=pl.String)
    return views.select(task_kind=pl.when(text.is_not_null()).then(kind)).to_series()


@cache
def _points() -> dict[str, pl.Expr]:
    cues = msgspec.toml.decode(Path(__file__).with_name("task_kinds.toml").read_bytes(), type=_Cues)
    points = {
        kind: pl.sum_horizontal(cue.points * cues.matches(cue) for cue in own)
        for kind, own in cues.kinds.items()
    }
    for kind in _NOT_OF_A_PLAN:
        points[kind] *= ~pl.col("is_plan")
    points["other"] += _LEAST_POINTS
    points["feature"] += _PLAN_POINTS * pl.col("is_plan")
    return points
