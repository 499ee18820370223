"""The embedding models that the settings ask for."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from sgieval.endpoints import Endpoint
from sgieval.errors import Outage
from sgieval.storage.replies import ReplyCache
from sgieval.tools.embeddings.embedder import Embedder, Model
from sgieval.tools.embeddings.meanings import Space
from sgieval.tools.embeddings.onnx_model import MINILM, open_model

_MINILM_NAME = "all-MiniLM-L6-v2"
_MINILM_PROBE = ("Measure the light curve.", "Fit the photometry.", 0.5631)
"""Two texts and their cosine, which tell MiniLM from another model in its place."""


async def open_minilm(folder: str | None) -> Space:
    advice = (
        f"Where the hub cannot be reached, put a copy of {MINILM} in a folder and name it in SGIEVAL_MINILM"
    )
    with _loading(folder or MINILM, advice):
        space = Space(Embedder(_MINILM_NAME, await asyncio.to_thread(open_model, folder or MINILM)))
        one, other, cosine = _MINILM_PROBE
        if abs((await space.meanings([one, other])).between([one], [other])[0, 0] - cosine) > 1e-3:
            raise ValueError("it is another model, or a quantized copy")
    return space


async def open_chosen(choice: str | Endpoint, cache: ReplyCache | None) -> Space:
    def load() -> Model:
        if isinstance(choice, str):
            return open_model(choice)
        from sgieval.tools.embeddings.provider import ProviderModel

        return ProviderModel(choice, cache)

    name = choice if isinstance(choice, str) else choice.name
    with _loading(name, "Check SGIEVAL_EMBEDDINGS"):
        return await Space.calibrated(Embedder(name, await asyncio.to_thread(load)))


@contextmanager
def _loading(name: str, advice: str) -> Iterator[None]:
    try:
        yield
    except Outage:
        raise
    except Exception as error:
        message = f"The embedding model {name} does not load: {' '.join(str(error).split()):.300}. {advice}."
        raise Outage("embeddings_unavailable", message, retryable=isinstance(error, OSError)) from None
