import json
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.machine import require
from tests.samples import judged, parity, ruled
from tests.scripted_judge import Refuse, approve


def test_post_grade_takes_submissions_and_sgi_bench_rows(serve):
    client = serve()
    assert client.post("/grade", json=ruled()).json()["score"] == 1
    assert client.post("/grade", json=parity("wet")[0]).json()["official"]["final_score"] == 1
    assert client.post("/grade", json=judged()).json()["status"] == "partial"
    assert client.post("/grade", content=json.dumps(ruled()).encode("utf-8-sig")).json()["score"] == 1


def test_a_malformed_submission_is_a_422_that_names_the_field(serve, tmp_path):
    client = serve()
    (tmp_path / "secret.png").write_text("secret")
    for body, place in [
        (ruled(reference=None), ["reference"]),
        (ruled(params={"judges": "openai:other"}), ["params", "judges"]),
        (ruled(attachments=[{"name": "a", "path": "secret.png"}]), ["attachments", "0", "path"]),
        ({**parity("choice")[0], "images": ["secret.png"]}, ["attachments", "0", "path"]),
        ([ruled()], []),
    ]:
        reply = client.post("/grade", json=body)
        assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["body", *place])
    for content in (b"", b"{", b"\xb5\xb5\xb5", b"[" * 100_000):
        assert client.post("/grade", content=content).status_code == 422


def test_the_documented_examples_grade(serve):
    require("local")
    require("minilm")
    client = serve()
    body = client.get("/openapi.json").json()["paths"]["/grade"]["post"]["requestBody"]
    examples = body["content"]["application/json"]["examples"]
    assert list(examples) == [rubric["name"] for rubric in client.get("/rubrics").json()]
    statuses = {
        name: client.post("/grade", json=each["value"]).json()["status"] for name, each in examples.items()
    }
    assert set(statuses.values()) == {"graded", "partial"}
    assert {name for name, status in statuses.items() if status == "partial"} == {
        "healthbench",
        "idea_generation",
        "pairwise",
    }
    assert client.get("/docs").status_code == 200


def test_the_service_answers_while_a_judge_is_slow_and_reports_its_failure(judge, serve):
    asked, release = threading.Event(), threading.Event()
    judge.script = lambda request: asked.set() or (release.wait(120) and approve(request))
    client = serve()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(client.post, "/grade", json=judged())
        assert asked.wait(120)
        assert client.get("/healthz").json() == {"status": "ok"}
        assert client.post("/grade", json=ruled()).json()["score"] == 1
        assert not slow.done()
        release.set()
        assert slow.result().json()["score"] == 1
    judge.replies(Refuse(404))
    reply = client.post("/grade", json=judged(2))
    assert (reply.status_code, reply.json()["status"], reply.json()["score"]) == (200, "error", None)
