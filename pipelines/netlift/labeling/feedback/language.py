"""The language of a message, from its script and its most common words.

General language detectors guess on short or technical text. Here a wrong guess discards a session's
feedback, so a language counts as unsupported only on clear evidence.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import polars as pl

from netlift.labeling.classifier import Classification
from netlift.labeling.feedback.preprocessing import bounded, own_words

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
        pl.when(hint_is.is_in(pl.col("candidates")))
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
    frame = prose.str.to_lowercase().to_frame("text").with_row_index("row")
    frame = frame.with_columns(
        words=text.str.extract_all(r"[\p{Latin}\p{Cyrillic}][\p{Latin}\p{Cyrillic}'’]*")
    )
    votes = (
        frame.select("row", word="words")
        .explode("word")
        .join(_common_words(), on="word")
        .unique(["row", "word", "order"])
        .group_by("row", "order")
        .agg(pl.col("voted").first(), votes=pl.len(), own=pl.col("own").sum())
        .sort("row", "votes", "order", descending=[False, True, False])
        .filter(pl.col("votes") == pl.col("votes").max().over("row"))
        .group_by("row")
        .agg(pl.col("voted", "votes", "own").first(), candidates="voted")
    )
    frame = frame.join(votes, on="row", how="left", maintain_order="left").with_columns(
        pl.col("votes", "own").fill_null(0), count=pl.col("words").list.len(), script=_script(frame["text"])
    )
    script, voted, count = pl.col("script"), pl.col("voted"), pl.col("count")
    clear = (
        (pl.col("own") > 0)
        & (pl.col("candidates").list.len() == 1)
        & ((pl.col("votes") >= _ENOUGH_WORDS) | (count <= _ENOUGH_WORDS))
        & (voted.is_in(COVERED) | (pl.col("votes") * 8 >= count))
    )
    # Japanese is sometimes written with no kana, but only briefly.
    either = (script == "zh") & (text.str.len_chars() <= 6)
    return frame.select(
        language=pl.coalesce(script, voted),
        sure=pl.when(script.is_null()).then(clear).otherwise(~either).fill_null(False),
        candidates=pl.when(either).then(pl.lit(["zh", "ja"])).otherwise("candidates"),
        has_words=count > 0,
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
def _common_words() -> pl.DataFrame:
    """`word`, the language that it has `voted` for, and whether it is that language's `own`."""
    lines = Path(__file__).with_name("common_words.txt").read_text(encoding="utf-8").splitlines()
    lists = [line.split(":") for line in lines if line and not line.startswith("#")]
    order = {code: place for place, code in enumerate(dict.fromkeys(code for code, _ in lists))}
    rows = {(word, code, order[code]) for code, words in lists for word in words.split()}
    frame = pl.DataFrame(sorted(rows), schema=["word", "voted", "order"], orient="row")
    covered = pl.col("voted").is_in(COVERED)
    return frame.with_columns(
        own=covered | (~covered.any().over("word") & (pl.col("word").str.len_chars() > 2))
    )
