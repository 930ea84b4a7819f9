"""The classifier's features for an exchange."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from netlift.labeling.classifier import Exchange
from netlift.labeling.feedback.concepts import concepts
from netlift.labeling.feedback.cues import cues, joint_cues
from netlift.labeling.feedback.grammar import actual, first_sentence, resolved, stated
from netlift.labeling.feedback.language import detect
from netlift.labeling.feedback.ngrams import COLUMNS, as_surroundings, bucket, ngrams
from netlift.labeling.feedback.preprocessing import bounded, own_words, tokens, valid
from netlift.labeling.feedback.situation import reply_cues, situations

_AROUND = 400
# The characters of the previous message whose words are features.
_REQUEST_START = 120


@dataclass(frozen=True)
class Features:
    language: pl.Series
    # Which cues fired, a column for each.
    cues: pl.DataFrame
    # Each has a row for each exchange, and all hash into the same columns.
    blocks: tuple[csr_array, ...]

    def times(self, weights: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.asarray(sum(block @ weights for block in self.blocks), np.float64)


def read(exchanges: Sequence[Exchange]) -> pl.DataFrame:
    """Each message's language, its text without pasted parts, and three forms of its concept string.

    `whole` has negation resolved, `actual` also drops conditions, and `stated` also drops questions.
    """
    frame = pl.DataFrame(
        {
            "text": [bounded(exchange.text) for exchange in exchanges],
            "context": [valid(exchange.context[-_AROUND:]) for exchange in exchanges],
            "previous": [valid(exchange.previous[:_AROUND]) for exchange in exchanges],
            "action": [exchange.action for exchange in exchanges],
        },
        schema=dict.fromkeys(("text", "context", "previous", "action"), pl.String),
    )
    frame = frame.with_columns(prose=own_words(pl.col("text"))).with_columns(words=tokens(pl.col("prose")))
    language = detect(frame["prose"], frame["previous"], frame["context"])
    return (
        frame.with_columns(language=language, whole=concepts(frame["words"], language))
        .with_columns(whole=resolved(pl.col("whole")))
        .with_columns(actual=actual(pl.col("whole")))
        .with_columns(stated=stated(pl.col("actual")))
    )


def describe(exchanges: Sequence[Exchange]) -> Features:
    frame = read(exchanges)
    fired = frame.select(**cues(), **reply_cues()).with_columns(**joint_cues())
    situation = fired.hstack(frame.select("action", "context")).select(**situations())
    marks = fired.to_numpy()
    request = frame.select(tokens(pl.col("previous").str.head(_REQUEST_START))).to_series()
    opening = frame["whole"].str.replace_all("_", "", literal=True).str.head(3)
    skeleton = frame["actual"].str.replace_all("_", "", literal=True)
    first = frame.select(first_sentence(pl.col("actual"))).to_series()
    # A larger scale means a weaker penalty on the block.
    blocks = (
        0.7 * _named(marks, fired.columns),
        0.35 * ngrams(frame["actual"], "actual", "character", range(1, 2)),
        0.35 * ngrams(frame["stated"], "stated", "character", range(1, 2)),
        0.3 * ngrams(opening, "opening", "character", range(1, 3)),
        _normalised(2, ngrams(frame["actual"], "concepts", "character", range(1, 4), gap=2)),
        0.25 * ngrams(first, "first sentence", "character", range(1, 3)),
        _normalised(1.5, ngrams(skeleton, "skeleton", "character", range(2, 4))),
        _normalised(2, ngrams(frame["words"], "words", "word", range(1, 3))),
        _normalised(3, ngrams(frame["words"], "characters", "character", range(3, 5))),
        _normalised(1.5, ngrams(frame["text"], "as typed", "word", range(1, 2))),
    )
    surroundings = (
        0.5 * _named(situation.to_numpy(), situation.columns),
        _normalised(1, ngrams(request, "request", "word", range(1, 2))),
        # Each cue has a further weight in each situation.
        *(
            0.3 * _named(marks & holds.to_numpy()[:, None], [f"{cue} {holds.name}" for cue in fired.columns])
            for holds in situation
        ),
    )
    return Features(frame["language"], fired, (*blocks, *map(as_surroundings, surroundings)))


def _named(marks: NDArray[np.bool_], names: Sequence[str]) -> csr_array:
    """Each column of `marks`, moved to the one that its name hashes to."""
    found = csr_array(marks).astype(np.float32)
    columns = np.array([bucket(name) for name in names], np.int32)[found.indices]
    return csr_array((found.data, columns, found.indptr), shape=(len(marks), COLUMNS))


def _normalised(length: float, block: csr_array) -> csr_array:
    """Scales each row to about the same norm, so that a long message does not outweigh a short one."""
    counts = np.diff(block.indptr)
    block.data = np.repeat((length / np.sqrt(counts + 4)).astype(np.float32), counts)
    return block
