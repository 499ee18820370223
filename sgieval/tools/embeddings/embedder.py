"""`Embedder`: one queue for all submissions, in which each distinct text is embedded once."""

import asyncio
import contextvars
import hashlib
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from sgieval.errors import Outage

Vectors = NDArray[np.float32]
Model = Callable[[Sequence[str]], Vectors]
"""It blocks, and raises an Outage if it fails."""

CACHE_BYTES = 32 * 2**20
"""About 20,000 of MiniLM's vectors: every reference text of SGI-Bench's ideas, twice over."""

_ROUND_TEXTS = 1024
"""Enough to find texts of like length, and few enough that the first rows do not wait for the last."""


class Embedder:
    def __init__(self, name: str, model: Model) -> None:
        self.name, self._model = name, model
        self._cache: OrderedDict[bytes, Vectors] = OrderedDict()
        self._waiting: dict[bytes, tuple[str, asyncio.Future[Vectors | Outage]]] = {}
        self._worker: asyncio.Task[None] | None = None

    async def embed(self, texts: Iterable[str]) -> dict[str, Vectors]:
        """Each text's vector, of length 1."""
        found, awaited = {}, {}
        for text in dict.fromkeys(texts):
            key = hashlib.blake2b(text.encode(), digest_size=16).digest()
            if key in self._cache:
                self._cache.move_to_end(key)
                found[text] = self._cache[key]
            else:
                if key not in self._waiting:
                    self._waiting[key] = text, asyncio.get_running_loop().create_future()
                awaited[text] = self._waiting[key][1]
        if awaited:
            if self._worker is None or self._worker.done():
                self._worker = asyncio.create_task(self._work(), context=contextvars.Context())
            await asyncio.wait(awaited.values())  # If this caller is cancelled, others still get theirs.
        for text, future in awaited.items():
            if isinstance(vector := future.result(), Outage):
                raise Outage(vector.code, str(vector), retryable=vector.retryable)
            found[text] = vector
        return found

    async def _work(self) -> None:
        while keys := list(islice(self._waiting, _ROUND_TEXTS)):
            results: Sequence[Vectors | Outage]
            try:
                results = await asyncio.to_thread(self._unit_vectors, [self._waiting[key][0] for key in keys])
            except Exception as error:
                failure = Outage("embeddings_failed", f"{self.name} failed: {error!s:.300}", retryable=True)
                failure = error if isinstance(error, Outage) else failure
                results = [failure for _ in keys]
            for place, key in enumerate(keys):
                result = results[place]
                self._waiting.pop(key)[1].set_result(result)
                if not isinstance(result, Outage):
                    self._cache[key] = result
                    if len(self._cache) * result.nbytes > CACHE_BYTES:
                        self._cache.popitem(last=False)

    def _unit_vectors(self, texts: Sequence[str]) -> list[Vectors]:
        vectors = self._model(texts)
        lengths = np.linalg.norm(vectors, axis=1)
        if len(vectors) != len(texts) or not (np.isfinite(lengths).all() and lengths.all()):
            raise ValueError("it gave vectors that are missing, zero or not numbers")
        return [vector / length for vector, length in zip(vectors, lengths, strict=True)]
