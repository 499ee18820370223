"""A web server on loopback that stands in for a search service or a site."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Answer:
    body: object = ""
    """Text, bytes, something to send as JSON, or an iterator of chunks."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Visit:
    target: str
    path: str
    params: dict
    headers: dict
    time: float


class Site(ThreadingHTTPServer):
    def __init__(self, answer, host):
        super().__init__((host, 0), _Handler)
        self.answer, self.visits = answer, []
        self.url = f"http://{host}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that has reached a limit hangs up part-way."""


def in_turn(*answers):
    """These in turn, and the last one from then on."""
    waiting = list(answers)
    return lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        params = (
            json.loads(sent)
            if self.headers.get_content_type() == "application/json"
            else dict(parse_qsl(url.query))
        )
        self.server.visits.append(visit := Visit(self.path, url.path, params, self.headers, time.monotonic()))
        answer = self.server.answer(visit)
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        body = json.dumps(answer.body) if isinstance(answer.body, dict | list) else answer.body
        self.send_response(answer.status)
        for name, value in {"Content-Type": "text/plain", **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, str | bytes) else body:
            self.wfile.write(chunk.encode() if isinstance(chunk, str) else chunk)

    do_POST = do_GET

    def log_message(self, *_):
        pass
