"""E2B's API on loopback, for the real SDK. A container plays each virtual machine, with root inside it."""

import email
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import docker

from tests.machine import IMAGE

KEY = "e2b_" + "0123456789" * 4
JUPYTER = "import socket, time; server = socket.create_server(('127.0.0.1', 8888)); time.sleep(600)"
"""Like the real machine, it has a service on its own loopback."""


class E2BStandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.docker = docker.from_env()
        self.machines = {}
        self.creations = []
        self.failing = {}
        """For a path, the status with which to refuse it."""
        url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "E2B_API_URL": url,
            "E2B_SANDBOX_URL": url,
            "E2B_API_KEY": KEY,
            "E2B_HTTP_VERSION": "1.1",
        }
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()
        for machine in self.machines.values():
            machine.remove(force=True)

    def handle_error(self, request, client_address):
        """A machine that is killed mid-run breaks the request that waits on it."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        url, body = urlsplit(self.path), self._body()
        route = url.path.rpartition("/")[2]
        if status := self.server.failing.get(route):
            return self._send(status, {"code": status, "message": "out of order"})
        if route == "sandboxes":
            return self._create(json.loads(body))
        machine = self.server.machines[self.headers["E2b-Sandbox-Id"]]
        if route == "files":
            return self._write(machine, parse_qs(url.query)["path"][0], body)
        code, (stdout, stderr) = machine.exec_run(["python3", "-c", json.loads(body)["code"]], demux=True)
        if code:
            return self._send(200, {"type": "error", "name": "Error", "value": str(stderr), "traceback": ""})
        return self._send(200, {"type": "stdout", "text": stdout.decode(), "timestamp": 0})

    def do_DELETE(self):
        self.server.machines.pop(self.path.rpartition("/")[2]).remove(force=True)
        self._send(204, None)

    def _create(self, request):
        if self.headers["X-API-KEY"] != KEY:
            return self._send(401, {"code": 401, "message": "Invalid API key"})
        self.server.creations.append(request)
        machine = self.server.docker.containers.run(
            IMAGE,
            ["python3", "-c", JUPYTER],
            detach=True,
            user="root",
            cap_add=["SYS_ADMIN"],  # Root in a virtual machine can make a network namespace.
            network_mode="none",
            mem_limit="2g",
            pids_limit=512,
        )
        self.server.machines[machine.short_id] = machine
        reply = {"templateID": "code", "sandboxID": machine.short_id, "clientID": "c", "envdVersion": "0.4.0"}
        return self._send(201, reply)

    def _write(self, machine, path, body):
        if self.headers["Content-Type"].startswith("multipart/"):
            form = email.message_from_bytes(
                f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body
            )
            body = form.get_payload(0).get_payload(decode=True)
        archive, entry = io.BytesIO(), tarfile.TarInfo(path.lstrip("/"))
        entry.size = len(body)
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.addfile(entry, io.BytesIO(body))
        machine.put_archive("/", archive.getvalue())
        self._send(200, [{"name": path.rpartition("/")[2], "type": "file", "path": path}])

    def _body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _send(self, status, reply):
        data = b"" if reply is None else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
