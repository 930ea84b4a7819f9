"""The language of a message, from its script and its most common words.

General language detectors guess on short or technical text. Here a wrong guess discards a session's
feedback, so a language counts as unsupported only on clear evidence.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from netlift.labeling.classifier import Classification
from netlift.labeling.feedback.preprocessing import bounded, distinct, own_words

COVERED = ("en", "zh", "ja", "es", "pt", "ru")

_SCRIPTS = {
    "ko": r"\p{Hangul}",
    "ar": r"\p{Arabic}",
    "he": r"\p{Hebrew}",
    "hi": r"\p{Devanagari}",
    "th": r"\p{Thai}",
    "el": r"\p{Greek}",
    # Any other script, under ISO 639's code for "undetermined".
    "und": r"\p{L}--\p{Latin}--\p{Cyrillic}--\p{Han}--\p{Hiragana}--\p{Katakana}--\p{Common}",
}
_ENOUGH_WORDS = 2
# How many characters of a neighbouring text are read for its language.
_HINT = 200


@dataclass(frozen=True)
class _WordLists:
    codes: list[str]
    words: pl.Enum
    # A row for each word and a column for each language: whether it lists the word, and whether the word
    # is its own. An uncovered language owns no short word, and none that a covered language lists.
    listed: NDArray[np.int32]
    own: NDArray[np.int32]


def languages(texts: Sequence[str]) -> list[Classification]:
    """Each text's language and whether the classifier reads it, with no labels."""
    frame = pl.DataFrame({"text": [bounded(text) for text in texts]}, schema={"text": pl.String})
    prose = frame.select(own_words(pl.col("text"))).to_series()
    return [Classification((), language, is_covered(language)) for language in detect(prose)]


def is_covered(language: str | None) -> bool:
    return language is None or language in COVERED


def detect(prose: pl.Series, *hints: pl.Series) -> pl.Series:
    """Language codes, NULL where there are no words to go by. `hints` are the texts around each message."""
    found = _evidence(prose)
    language, doubtful = found["language"], (~found["sure"]).arg_true()
    hinted = pl.Series([None] * len(doubtful), dtype=pl.String)
    for hint in hints:
        open_ = hinted.is_null().arg_true()
        texts = hint.gather(doubtful.gather(open_)).str.head(_HINT).to_frame("text")
        around = _evidence(texts.select(own_words(pl.col("text"))).to_series())
        hinted.scatter(open_, around.select(pl.when("sure").then("language")).to_series())
    guess, hint_is = pl.col("language"), pl.col("hinted")
    settled = (
        pl.when(hint_is.is_in(pl.col("candidates").str.split(" ")))
        .then(hint_is)
        .when(guess.is_in(COVERED))
        .then(guess)
        # Words that no list knows are in the language of the conversation. Code and logs are in none.
        .when(pl.col("has_words") & (hint_is.is_in(COVERED) | guess.is_null()))
        .then(hint_is)
    )
    return language.scatter(doubtful, found[doubtful].with_columns(hinted=hinted).select(settled).to_series())


def _evidence(prose: pl.Series) -> pl.DataFrame:
    """The likeliest `language`, whether it is `sure`, and the `candidates` that a hint may choose from."""
    text = pl.col("text")
    prose, places = distinct(prose)
    frame = prose.str.to_lowercase().to_frame("text")
    words = frame["text"].str.extract_all(r"[\p{Latin}\p{Cyrillic}][\p{Latin}\p{Cyrillic}'’]*")
    frame = frame.hstack(_vote(words)).with_columns(count=words.list.len(), script=_script(frame["text"]))
    script, voted, count = pl.col("script"), pl.col("voted"), pl.col("count")
    clear = (
        (pl.col("own") > 0)
        & (pl.col("candidates") == voted)
        & ((pl.col("votes") >= _ENOUGH_WORDS) | (count <= _ENOUGH_WORDS))
        & (voted.is_in(COVERED) | (pl.col("votes") * 8 >= count))
    )
    # Japanese is sometimes written with no kana, but only briefly.
    either = (script == "zh") & (text.str.len_chars() <= 6)
    return frame.select(
        language=pl.coalesce(script, voted),
        sure=pl.when(script.is_null()).then(clear).otherwise(~either).fill_null(False),
        candidates=pl.when(either).then(pl.lit("zh ja")).otherwise("candidates"),
        has_words=count > 0,
    )[places]


def _vote(words: pl.Series) -> pl.DataFrame:
    """Each distinct common word of a text votes for the languages that list it.

    `candidates` are the codes with the most `votes`. The first is `voted`, with `own` votes that are its own.
    """
    lists = _common_words()
    lengths = words.list.len().fill_null(0).to_numpy()
    places = (
        words.explode(empty_as_null=False, keep_nulls=False).cast(lists.words, strict=False).to_physical()
    )
    rows = np.repeat(np.arange(len(words)), lengths)[places.is_not_null().to_numpy()]
    marks = np.ones(len(rows), bool), (rows, places.drop_nulls().to_numpy())
    said = csr_array(marks, shape=(len(words), len(lists.listed)))
    votes, own = said @ lists.listed, said @ lists.own
    most, first = votes.max(axis=1), votes.argmax(axis=1)
    leads = pl.DataFrame((votes == most[:, None]) & (votes > 0), schema=lists.codes, orient="row")
    codes = [pl.when(code).then(pl.lit(code)) for code in lists.codes]
    return leads.select(
        voted=pl.coalesce(codes),
        candidates=pl.concat_str(codes, separator=" ", ignore_nulls=True),
        votes=most,
        own=own[np.arange(len(words)), first],
    )


def _script(texts: pl.Series) -> pl.Series:
    """The language that a script other than Latin shows, where it carries the message."""
    text = pl.col("text")

    def count(letters: str) -> pl.Expr:
        return text.str.count_matches(f"[{letters}]")

    rows = texts.str.contains(r"[\p{L}--\p{Latin}]").arg_true()
    frame = texts.gather(rows).to_frame("text")
    frame = frame.with_columns(
        latin=text.str.count_matches("[a-z]+"),
        han=count(r"\p{Han}"),
        kana=count(r"\p{Hiragana}\p{Katakana}"),
        cyrillic=count(r"\p{Cyrillic}"),
        other=count(_SCRIPTS["und"]),
    )
    latin, han, kana, cyrillic, other = map(pl.col, ("latin", "han", "kana", "cyrillic", "other"))
    unread = pl.coalesce(
        pl.when(text.str.contains(f"[{letters}]{{2}}")).then(pl.lit(code))
        for code, letters in _SCRIPTS.items()
    )
    script = (
        pl.when((other >= latin) & (other > han + kana + cyrillic) & unread.is_not_null())
        .then(unread)
        .when((cyrillic > han + kana) & (cyrillic * 2 >= latin) & (cyrillic > 1))
        .then(
            pl.when(count("іїєґ") > count("ыэъё"))
            .then(pl.lit("uk"))
            .when(text.str.contains("[ђјљњћџ]"))
            .then(pl.lit("sr"))
            .otherwise(pl.lit("ru"))
        )
        .when((kana > 1) & (kana * 8 >= han) & ((han + kana) * 5 >= latin))
        .then(pl.lit("ja"))
        .when((han > 0) & (han * 5 >= latin))
        .then(pl.lit("zh"))
    )
    return pl.Series([None] * len(texts), dtype=pl.String).scatter(rows, frame.select(script).to_series())


@cache
def _common_words() -> _WordLists:
    lines = Path(__file__).with_name("common_words.txt").read_text(encoding="utf-8").splitlines()
    lists: defaultdict[str, set[str]] = defaultdict(set)
    for code, listing in (line.split(":") for line in lines if line and not line.startswith("#")):
        lists[code].update(listing.split())
    words = sorted(set().union(*lists.values()))
    listed = np.array([[word in listing for listing in lists.values()] for word in words], np.int32)
    covered = np.isin(list(lists), COVERED)
    is_telling = ~listed[:, covered].any(axis=1) & (np.char.str_len(words) > 2)
    return _WordLists(list(lists), pl.Enum(words), listed, listed * (covered | is_telling[:, None]))
