import asyncio
import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from sgieval import Grader
from sgieval.tools.embeddings import embedder
from sgieval.tools.embeddings.onnx_model import MINILM, MINILM_REVISION, open_model
from tests.loopback import Answer
from tests.machine import require
from tests.samples import parity

ROWS = [row for row in parity("idea") if row["base_id"] == "transits"][:3]


def test_each_distinct_text_is_embedded_once_across_callers_and_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(embedder, "CACHE_BYTES", 3 * 8)
    rounds = []
    shared = embedder.Embedder(
        "test", lambda texts: rounds.append(texts) or np.ones((len(texts), 2), np.float32)
    )

    async def work():
        await asyncio.gather(shared.embed("aba"), shared.embed("bc"))
        for texts in ("ad", "ab"):
            await shared.embed(texts)

    asyncio.run(work())
    assert rounds == [["a", "b", "c"], ["d"], ["b"]]


def test_a_batch_gives_each_text_the_vector_that_it_has_alone():
    require("minilm")
    model, texts = (
        open_model(MINILM),
        ["Fit the model. " * 200, "", "A short one.", "A longer one too.", "Fit it."],
    )
    assert np.allclose(model(texts), [model([text])[0] for text in texts], atol=1e-3)


@pytest.fixture
def folder():
    require("minilm")
    Path("model").mkdir()
    for name in ("tokenizer.json", "onnx/model.onnx"):
        cached = hf_hub_download(MINILM, name, revision=MINILM_REVISION, local_files_only=True)
        Path("model", Path(name).name).symlink_to(cached)
    return Path("model").absolute()


def test_minilm_can_come_from_a_folder_but_no_other_model_can_stand_in_for_it(folder, grade, monkeypatch):
    monkeypatch.setenv("SGIEVAL_MINILM", str(folder))
    assert grade(ROWS[0]).official["novelty_objective"] == pytest.approx(
        ROWS[0]["expected"]["novelty_objective"], abs=1e-3
    )
    shutil.copytree(folder, "other", symlinks=True)
    Path("other/1_Pooling").mkdir()
    Path("other/1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    monkeypatch.setenv("SGIEVAL_MINILM", str(Path("other").absolute()))
    assert "another model" in grade(ROWS[0]).error.message


@pytest.mark.parametrize("setting", ["SGIEVAL_MINILM", "SGIEVAL_EMBEDDINGS"])
def test_a_model_that_will_not_load_is_an_error(folder, grade, monkeypatch, setting):
    (folder / "model.onnx").unlink()
    (folder / "model.onnx").write_text("a page of HTML")
    for place in (folder, folder / "missing"):
        monkeypatch.setenv(setting, str(place))
        result = grade(ROWS[0])
        assert (result.status, result.score, result.error.code) == ("error", None, "embeddings_unavailable")


def test_a_provider_serves_the_score_on_minilms_scale_and_official_stays(sites, monkeypatch):
    require("minilm")
    own = Grader().grade_many(ROWS)

    def crowded(visit):
        """MiniLM's directions with a large common part, so that unrelated texts have a cosine of 0.8."""
        vectors = open_model(MINILM)(visit.params["input"])
        data = [
            {"index": n, "embedding": [*(each / np.linalg.norm(each)).tolist(), 2]}
            for n, each in enumerate(vectors)
        ]
        return Answer({"data": data}, headers={"Content-Type": "application/json"})

    site = sites(crowded)
    monkeypatch.setenv("SGIEVAL_EMBEDDINGS", f"openai:crowded@{site.url}/v1")
    theirs = Grader().grade_many(ROWS)
    assert [each.score for each in theirs] == pytest.approx([each.score for each in own], abs=0.02)
    assert theirs[0].official == pytest.approx(own[0].official, abs=1e-3)
    assert theirs[0].provenance.embeddings.startswith("openai:crowded")
    assert theirs[0].provenance.fingerprint != own[0].provenance.fingerprint

    site.answer = lambda _: Answer("no", 401)
    assert Grader().grade(ROWS[0]).score == theirs[0].score
    assert Grader().grade(ROWS[0] | {"generated_idea_text": "A new idea."}).error.code == "embeddings_failed"
