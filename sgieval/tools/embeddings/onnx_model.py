"""A sentence-transformers model on ONNX Runtime, from a folder or the Hugging Face hub."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers

from sgieval.tools.embeddings.embedder import Vectors

MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""Pinned, so that an upload cannot change scores."""

_DEFAULT_TOKENS = 256
"""MiniLM's, as sentence-transformers and so SGI-Bench use it."""
_CHARS_PER_TOKEN = 20
"""More than any token has on average, so text past this is never tokenized only to be dropped."""
_BATCH_TOKENS = 768
"""Larger batches leave the processor's cache, and are slower."""
_MAX_PADDING = 1.15
_WEIGHTS = ("onnx/model.onnx", "model.onnx")


class OnnxModel:
    def __init__(self, folder: Path) -> None:
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / "tokenizer.json").is_file():
            raise FileNotFoundError("it needs tokenizer.json, and model.onnx or onnx/model.onnx")
        self._tokens = _config(folder / "sentence_bert_config.json").get("max_seq_length", _DEFAULT_TOKENS)
        self._encode = _encoder(folder / "tokenizer.json", self._tokens)
        self._takes_first = _config(folder / "1_Pooling/config.json").get("pooling_mode_cls_token", False)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # It would keep a plan for each shape of batch.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, texts: Sequence[str]) -> Vectors:
        ids = [self._encode(text[: self._tokens * _CHARS_PER_TOKEN]) for text in texts]
        vectors: dict[int, Vectors] = {}
        for batch in _batches([len(each) for each in ids]):
            vectors.update(zip(batch, self._run([ids[place] for place in batch]), strict=True))
        return np.array([vectors[place] for place in range(len(texts))])

    def _run(self, batch: Sequence[Sequence[int]]) -> Vectors:
        ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, each in enumerate(batch):
            ids[row, : len(each)], mask[row, : len(each)] = each, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        if states.ndim == 3:
            # The sum has the mean's direction, which is all that is kept.
            states = (
                states[:, 0] if self._takes_first else (states * mask[..., None].astype(np.float32)).sum(1)
            )
        return np.asarray(states, np.float32)


def _encoder(file: Path, tokens: int) -> Callable[[str], Sequence[int]]:
    """transformers, and so every trainer, holds tokenizers below 1, which has another interface."""
    tokenizer: Any = tokenizers.Tokenizer.from_file(str(file))
    if tokenizers.__version__.startswith("0."):
        tokenizer.no_padding()
        tokenizer.enable_truncation(tokens)
        return lambda text: tokenizer.encode(text).ids
    compiled, limit = tokenizer.compile(), tokenizers.Truncation(tokens)
    return lambda text: compiled.encode(text, padding=None, truncation=limit).ids


def open_model(name: str) -> OnnxModel:
    return _open(name, os.getpid())  # A forked child has none of the session's threads.


@cache
def _open(name: str, _process: int) -> OnnxModel:
    folder = Path(name).expanduser()
    if folder.is_dir() or folder.is_absolute() or name.startswith(".") or name.count("/") != 1:
        return OnnxModel(folder)
    return OnnxModel(_download(name))


def _download(repository: str) -> Path:
    """The hub is asked only for a model that is not yet in its local cache."""
    from huggingface_hub import hf_hub_download

    def fetch(name: str, *, offline: bool = False) -> Path:
        revision = MINILM_REVISION if repository == MINILM else None
        return Path(hf_hub_download(repository, name, revision=revision, local_files_only=offline))

    with suppress(OSError):
        return fetch(_WEIGHTS[0], offline=True).parent.parent
    fetch("tokenizer.json")
    for name in ("sentence_bert_config.json", "1_Pooling/config.json") * (repository != MINILM):
        with suppress(OSError):
            fetch(name)
    return fetch(_WEIGHTS[0]).parent.parent  # Last, so that having it means having the rest.


def _config(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """The places of texts of like length, since a batch is padded to its longest."""
    batch: list[int] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        length = lengths[place]
        if batch and (
            (len(batch) + 1) * length > _BATCH_TOKENS or length > lengths[batch[0]] * _MAX_PADDING + 1
        ):
            yield batch
            batch = []
        batch.append(place)
    yield batch
