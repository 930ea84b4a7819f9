"""The fitted weights, and their file: plain arrays, no pickle."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from netlift.errors import NetliftError
from netlift.labeling.classifier import LABELS
from netlift.labeling.feedback.ngrams import COLUMNS

SHIPPED = Path(__file__).with_name("weights.npz")


@dataclass(frozen=True)
class Weights:
    # A row for each hashed feature and a column for each label.
    linear: NDArray[np.float32]
    bias: NDArray[np.float64]
    thresholds: NDArray[np.float64]
    # For a team's refit, the version of the shipped classifier that it started from.
    base: str = ""

    @classmethod
    def read(cls, path: Path) -> Self:
        linear = np.zeros((COLUMNS, len(LABELS)), np.float32)
        try:
            with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as stored:
                linear[stored["rows"]] = stored["linear"]
                return cls(linear, stored["bias"], stored["thresholds"], str(stored["base"]))
        except (ValueError, KeyError, IndexError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise NetliftError(f"{path} holds no classifier weights. Delete it, or refit.") from error

    def write(self, path: Path) -> None:
        rows = np.flatnonzero(self.linear.any(axis=1)).astype(np.int32)
        draft = path.with_name(f".{path.name}")
        linear = self.linear[rows].astype(np.float16)
        np.savez_compressed(
            draft, rows=rows, linear=linear, bias=self.bias, thresholds=self.thresholds, base=self.base
        )
        draft.replace(path)
