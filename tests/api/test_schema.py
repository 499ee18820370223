"""schemathesis against the service's own OpenAPI document."""

import subprocess
import sys
from pathlib import Path

from tests.samples import judged, ruled

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
CONFIG = """
[parameters]
"path.batch_id" = "{batch}"
"path.job_id" = "{job}"
"""


def test_no_request_gets_a_500_or_a_reply_outside_the_schema(serve, monkeypatch):
    monkeypatch.setenv("SGIEVAL_API_KEYS", "the-key")
    monkeypatch.setenv("SGIEVAL_MINILM", "none-here")  # So that no example waits for a download.
    server = serve()
    server.headers["Authorization"] = "Bearer the-key"
    server.finish(batch := server.batch([ruled(), judged(), {}]))
    job = server.post("/grade", json=ruled(), headers={"Idempotency-Key": "k"}).headers["content-location"]
    Path("schemathesis.toml").write_text(CONFIG.format(batch=batch.split("/")[2], job=job.split("/")[2]))
    options = (
        f"--checks {CHECKS} --max-examples 10 --generation-deterministic --phases examples,coverage,fuzzing"
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    run = subprocess.run(
        [*command, *options.split(), "--header", "Authorization: Bearer the-key"],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout
    answered = {line["route"] for line in server.lines if line.get("code") in (200, 202)}
    assert answered >= server.get("/openapi.json").json()["paths"].keys() - {
        "/healthz",
        "/readyz",
        "/metrics",
    }
    assert "Traceback" not in server.log
