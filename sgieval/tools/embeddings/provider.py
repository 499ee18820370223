"""Embeddings from a provider, through LangChain. They are paid for, so they are also cached on disk."""

import base64
from collections.abc import Sequence

import numpy as np
from langchain.embeddings import init_embeddings

from sgieval.endpoints import Endpoint
from sgieval.errors import Outage
from sgieval.storage.replies import ReplyCache
from sgieval.tools.embeddings.embedder import Vectors
from sgieval.tools.memo import digest

_MAX_CHARS = 2000
"""Within the 512 tokens that most embedding servers take."""
_TEXTS_PER_CALL = 64
_TIMEOUT_SECONDS = 120


class ProviderModel:
    def __init__(self, endpoint: Endpoint, cache: ReplyCache | None) -> None:
        self._endpoint, self._cache = endpoint, cache
        options = endpoint.client_options
        if endpoint.provider == "openai":
            # By default it downloads a tokenizer and sends tokens, which other servers do not take.
            options |= {"check_embedding_ctx_length": False, "timeout": _TIMEOUT_SECONDS}
        self._model = init_embeddings(endpoint.model, provider=endpoint.provider, **options)

    def __call__(self, texts: Sequence[str]) -> Vectors:
        texts = [text[:_MAX_CHARS].strip() or "." for text in texts]
        vectors = {text: stored for text in texts if (stored := self._stored(text)) is not None}
        new = [text for text in dict.fromkeys(texts) if text not in vectors]
        for start in range(0, len(new), _TEXTS_PER_CALL):
            batch = new[start : start + _TEXTS_PER_CALL]
            for text, vector in zip(batch, self._ask(batch), strict=True):
                vectors[text] = vector
                if self._cache and np.isfinite(vector).all() and vector.any():
                    self._cache.put(
                        self._key(text), base64.b64encode(vector.astype("<f4").tobytes()).decode()
                    )
        return np.array([vectors[text] for text in texts], np.float32)

    def _ask(self, texts: list[str]) -> Vectors:
        try:
            return np.array(self._model.embed_documents(texts), np.float32)
        except Exception as error:
            said = self._endpoint.redact(str(error))
            message = f"The embedding model {self._endpoint.name} failed: {said:.300}"
            is_refusal = getattr(error, "status_code", None) in (400, 401, 403, 404)
            raise Outage("embeddings_failed", message, retryable=not is_refusal) from None

    def _key(self, text: str) -> str:
        return digest(("embedding", self._endpoint.identity, text))

    def _stored(self, text: str) -> Vectors | None:
        stored = self._cache.get(self._key(text)) if self._cache else None
        return np.frombuffer(base64.b64decode(stored), "<f4") if stored else None
