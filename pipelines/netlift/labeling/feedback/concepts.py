"""Rewriting a message as a string of concepts that all covered languages share.

"still doesn't work", "还是不行" and "sigue sin funcionar" all become STILL FAIL or close to it. So a rule is
written once, and what the model learns in one language holds in the others. Each concept is one
private-use character, and any other word is "_".
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from zlib import crc32

import polars as pl

from netlift.labeling.feedback.preprocessing import CJK, PASTE, QUOTE, distinct, tokens

LEXICON = Path(__file__).with_name("lexicon")

_MARKS = {".": "STOP", ",": "COMMA", "?": "ASK", "¿": "WHETHER", "!": "BANG", PASTE: "PASTE", QUOTE: "QUOTE"}
# People mix languages. Where two lists have the same phrase, the later wins. "" is an unknown language.
_READ_WITH = {
    "en": ("zh", "ru", "en"),
    "zh": ("en", "zh"),
    "ja": ("en", "ja"),
    "es": ("en", "pt", "es"),
    "pt": ("en", "es", "pt"),
    "ru": ("en", "ru"),
    "": ("pt", "es", "en"),
}
_SYMBOLS = r"\x{f0000}-\x{fffff}"
_CHOICE = re.compile(r"\(([^()]*)\)")
_WHOLE_WORD = f"[{CJK}]| [^ {CJK}]+ "
_REST_OF_WORD = "\x01"


@cache
def symbol(concept: str) -> str:
    """The character for a concept. It follows from the name, so a new concept disturbs no other."""
    return "_" if concept == "_" else chr(0xF0000 + crc32(concept.encode()) % 0xFFFE)


def concepts(words: pl.Series, language: pl.Series) -> pl.Series:
    """The concept string of each tokenised text. The longest phrase wins."""
    tagged = words.clone()
    language = language.fill_null("")
    for code in language.unique():
        rows = (language == code).arg_true()
        tagged.scatter(rows, _rewritten(words.gather(rows), code))
    stop, paste = symbol("STOP"), symbol("PASTE")
    return (
        tagged.str.replace_all(f"{_REST_OF_WORD}[^ ]*", "")
        .str.replace_all(f"[{CJK}]{{1,3}}|[^ {CJK}{_SYMBOLS}]+", "_")
        .str.replace_all(" ", "", literal=True)
        .str.replace_all(f"{stop}*{paste}[{stop}{paste}]*", paste)
        .str.replace_all(f"{stop}{{2,}}", stop)
        .str.strip_chars(stop)
    )


def _rewritten(words: pl.Series, language: str) -> pl.Series:
    """Building the search costs more than running it, so phrases that cannot occur are left out."""
    words, places = distinct(words)
    said = words.str.extract_all(_WHOLE_WORD).explode(empty_as_null=False).unique().implode()
    phrases = _phrases(language).filter(pl.col("needs").is_in(said).fill_null(True))
    patterns, meanings = (pl.lit(phrases[name]).implode() for name in ("pattern", "meaning"))
    return pl.select(pl.lit(words).str.replace_many(patterns, meanings, leftmost=True)).to_series()[places]


def entries(language: str) -> Iterator[tuple[str, list[str]]]:
    """Each phrase in one language's file, with its concepts."""
    for line in (LEXICON / f"{language}.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            names, _, listed = line.partition(":")
            for entry in listed.split(","):
                for phrase in _spelled_out(entry):
                    yield phrase, names.split()


def _spelled_out(entry: str) -> Iterator[str]:
    if choice := _CHOICE.search(entry):
        for option in choice[1].split("|"):
            yield from _spelled_out(entry[: choice.start()] + option + entry[choice.end() :])
    elif entry.strip():
        yield entry.strip()


@cache
def _patterns(language: str) -> pl.DataFrame:
    listed = [(phrase, "".join(map(symbol, names))) for phrase, names in entries(language)]
    frame = pl.DataFrame(dict(zip(("phrase", "meaning"), zip(*listed, strict=True), strict=True)))
    phrase, pattern = pl.col("phrase"), pl.col("pattern")
    is_stem = phrase.str.ends_with("*")
    # Chinese and Japanese have no spaces. There, ^ and $ tie a phrase to the edge of a run of characters.
    opens, closes = phrase.str.contains(f"^[{CJK}]"), is_stem | phrase.str.contains(f"[{CJK}]$")
    return (
        frame.with_columns(pattern=tokens(phrase))
        .with_columns(pattern=pl.when(opens).then(pattern.str.strip_chars_start()).otherwise(pattern))
        .select(
            pattern=pl.when(closes).then(pattern.str.strip_chars_end()).otherwise(pattern),
            meaning=" "
            + pl.col("meaning")
            + pl.when(is_stem).then(pl.lit(_REST_OF_WORD)).otherwise(pl.lit(" ")),
        )
    )


@cache
def _phrases(language: str) -> pl.DataFrame:
    """A language's every `pattern`, longest first, with its `meaning` and a word that it `needs`, if any."""
    rows = [(f" {mark} ", f" {symbol(name)} ") for mark, name in _MARKS.items()]
    marks, pattern = pl.DataFrame(rows, ["pattern", "meaning"], orient="row"), pl.col("pattern")
    return (
        pl.concat([marks, *map(_patterns, _READ_WITH.get(language, _READ_WITH["en"]))])
        .unique("pattern", keep="last")
        .sort(pattern.str.len_chars(), descending=True)
        .with_columns(needs=pattern.str.extract_all(_WHOLE_WORD).list.last())
    )
