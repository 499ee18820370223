"""Similarity of meaning, on MiniLM's scale whichever model gives the vectors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sgieval.tools.embeddings.embedder import Embedder, Vectors

UNRELATED = (
    "Measure the redshift of distant galaxies with a fibre spectrograph.",
    "Knock out the gene in zebrafish embryos and score their heart defects.",
    "Prove a lower bound on the chromatic number of sparse graphs.",
    "Anneal the perovskite film under nitrogen to enlarge its grains.",
    "Survey households about their savings after the tax reform.",
    "Date the volcanic ash layers in a core of lake sediment.",
    "Cache compiled queries to cut the latency of the database.",
    "Record from the visual cortex while the mouse runs on a wheel.",
)
_MINILM_FLOOR = 0.0378
"""The mean cosine that MiniLM gives those. Some models give unrelated texts 0.7."""


@dataclass(frozen=True)
class Meanings:
    """The vectors of the texts that one submission needs."""

    vectors: Mapping[str, Vectors]
    stretch: float = 1

    def between(self, rows: Sequence[str], columns: Sequence[str]) -> Vectors:
        if not rows or not columns:
            return np.zeros((len(rows), len(columns)), np.float32)
        left, right = (np.array([self.vectors[text] for text in texts]) for texts in (rows, columns))
        return np.asarray(1 - (1 - left @ right.T) * self.stretch, np.float32)

    def to_whole(self, rows: Sequence[str], parts: Sequence[str]) -> Vectors:
        """The cosine of each row with the sum of the parts, worked out from the cosines of the pairs."""
        length = max(float(self.between(parts, parts).sum()), 1) ** 0.5
        return np.asarray(self.between(rows, parts).sum(1) / length, np.float32)


@dataclass(frozen=True)
class Space:
    embedder: Embedder
    stretch: float = 1

    @classmethod
    async def calibrated(cls, embedder: Embedder) -> Self:
        """Its cosines are stretched so that unrelated texts lie where MiniLM puts them."""
        cosines = Meanings(await embedder.embed(UNRELATED)).between(UNRELATED, UNRELATED)
        floor = float(cosines[np.triu_indices(len(UNRELATED), 1)].mean())
        if floor > 0.99:
            raise ValueError("it gives every text the same vector")
        return cls(embedder, (1 - _MINILM_FLOOR) / (1 - floor))

    async def meanings(self, texts: Iterable[str], known: Meanings | None = None) -> Meanings:
        have = known.vectors if known else {}
        return Meanings(
            {**have, **await self.embedder.embed(t for t in texts if t not in have)}, self.stretch
        )
