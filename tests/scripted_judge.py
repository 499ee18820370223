"""A judge on loopback that speaks OpenAI's and Anthropic's protocols. It proves plumbing, not accuracy."""

import itertools
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_IDS = itertools.count()


@dataclass
class Say:
    text: str
    finish: str = "stop"
    tokens: tuple = (100, 20)
    calls: tuple = ()
    """Each a tool's name, with its arguments as an object or as raw text."""


@dataclass
class Refuse:
    status: int
    message: str = "refused"
    details: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


def verdict(**fields):
    return json.dumps({"reason": "scripted", **fields})


def call(tool, **arguments):
    return Say("", calls=((tool, arguments),))


def text_of(request):
    """All that a request says outside its system message."""
    contents = [each["content"] or "" for each in request["messages"] if each["role"] != "system"]
    return "\n".join(each if isinstance(each, str) else json.dumps(each) for each in contents)


def system_of(request):
    return request["messages"][0]["content"]


def approve(request):
    """Full marks on whichever scale was asked for."""
    prompt = json.dumps(request)
    if "a list of exactly" in prompt:
        count = int(prompt.split("a list of exactly ")[1].split()[0])
        return verdict(items=[{"item": "pair", "met": True}] * count)
    if matches := re.search(r'"matches.": (\d+)', prompt):
        return verdict(matches=[{"reference": n, "response": [1]} for n in range(1, int(matches[1]) + 1)])
    return verdict(met=True, score=10, winner="A", items=[{"item": "step", "met": True}] * 4)


def number_of(request):
    """That of the `judged` sample which it is about."""
    return int(text_of(request).split("Question ")[1].split(":")[0])


def by_number(request):
    """Rows get different verdicts, so that Grades in the wrong places would show."""
    return verdict(met=number_of(request) % 3 == 0)


class Held:
    """A script that keeps each request waiting until it is let go."""

    def __init__(self, holds=lambda request: True, then=approve):
        self._holds, self._then, self._free = holds, then, threading.Event()
        self.release = self._free.set

    def __call__(self, request):
        if self._holds(request):
            self._free.wait(120)
        return self._then(request)


class ScriptedJudge(ThreadingHTTPServer):
    """`script` maps a request's body to a text, a Say or a Refuse."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = approve
        self.requests = []
        self.headers = []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def replies(self, *replies):
        """These in turn, and the last one from then on."""
        waiting = list(replies)
        self.script = lambda _: waiting.pop(0) if len(waiting) > 1 else waiting[0]

    def handle_error(self, request, client_address):
        """Clients that were killed or timed out hang up part-way."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        reply = self.server.script(request)
        if isinstance(reply, Refuse):
            body = {"type": "error", "error": {"message": reply.message, **reply.details}}
            self._send(reply.status, body, reply.headers)
        else:
            build = _anthropic if "/messages" in self.path else _openai
            self._send(200, build(Say(reply) if isinstance(reply, str) else reply, request["model"]), {})

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _openai(reply, model):
    sent, returned = reply.tokens
    message = {"role": "assistant", "content": reply.text}
    if reply.calls:
        message["tool_calls"] = [
            {
                "id": f"call_{next(_IDS)}",
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for name, given in reply.calls
        ]
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish}],
        "usage": {"prompt_tokens": sent, "completion_tokens": returned, "total_tokens": sent + returned},
    }


def _anthropic(reply, model):
    return {
        "id": "scripted",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [{"type": "text", "text": reply.text}] * (not reply.calls)
        + [
            {"type": "tool_use", "id": f"toolu_{next(_IDS)}", "name": n, "input": given}
            for n, given in reply.calls
        ],
        "stop_reason": {"stop": "end_turn", "length": "max_tokens"}[reply.finish],
        "usage": {"input_tokens": reply.tokens[0], "output_tokens": reply.tokens[1]},
    }
