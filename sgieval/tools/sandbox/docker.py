"""The `docker` backend: a warm container for each slot, kept for as long as no job leaves a mark on it."""

from contextlib import suppress
from typing import Any

import docker
from docker.errors import DockerException, ImageNotFound
from docker.types import LogConfig
from docker.utils.socket import STDOUT, SocketError, frames_iter

from sgieval.tools.sandbox import bundle
from sgieval.tools.sandbox.jobs import Limits
from sgieval.tools.sandbox.runner.wire import receive

LABEL = "sgieval.sandbox"

_NOBODY = "65534:65534"
_RUNNER_BYTES = 512 * 2**20
_RUNNER_TASKS = 16
"""Room above the limits, so that the runner notices first and can say which was passed."""
_SCRATCH = ["/tmp", "/dev/shm"]


def has_image(image: str) -> bool:
    try:
        docker.from_env(timeout=5).images.get(image)
    except (DockerException, OSError):
        return False
    return True


class DockerBackend:
    name = "docker"
    reuses_runners = True
    retires_at_limit = True

    def __init__(self, image: str, python: str | None) -> None:
        self._image, self._python = image, python or "python3"

    def launch(self, limits: Limits) -> "DockerRunner":
        try:
            runner = DockerRunner(self._create(docker.from_env(), limits))
        except ImageNotFound:
            advice = "Build it with `make sandbox-image`, or set SGIEVAL_SANDBOX_IMAGE."
            raise bundle.unavailable(f"Docker has no image {self._image}. {advice}") from None
        except DockerException as error:
            raise bundle.unavailable(f"Docker cannot be used: {error}") from None
        try:
            runner.start()
        except BaseException as error:
            runner.close()
            if isinstance(error, DockerException | EOFError):
                raise bundle.unavailable(f"{self._python} did not start in {self._image}. {error}") from None
            raise
        return runner

    def _create(self, client: Any, limits: Limits) -> Any:
        memory = limits.memory_bytes + limits.disk_bytes + _RUNNER_BYTES  # Its files are held in memory.
        return client.containers.create(
            self._image,
            entrypoint=bundle.command(self._python),
            environment=bundle.ENVIRONMENT,
            network_mode="none",
            read_only=True,
            user=_NOBODY,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            mem_limit=memory,
            memswap_limit=memory,
            nano_cpus=10**9,
            pids_limit=limits.tasks + _RUNNER_TASKS,
            tmpfs={"/tmp": f"size={limits.disk_bytes + 2**20},mode=1777,exec"},
            log_config=LogConfig(type="none"),
            labels=[LABEL],
            use_config_proxy=False,  # A proxy's address may hold a password.
            # The runner ends with its input, so that even a killed service leaves no container.
            stdin_open=True,
            auto_remove=True,
        )


class DockerRunner:
    def __init__(self, container: Any) -> None:
        self._container = container
        self._stream: Any = None
        self._unread = memoryview(b"")

    def start(self) -> None:
        self._stream = self._container.attach_socket(params={"stdin": 1, "stdout": 1, "stream": 1})
        self._socket = getattr(self._stream, "_sock", self._stream)
        self._frames = frames_iter(self._stream, tty=False)
        self._container.start()
        self._socket.sendall(bundle.greeting({"root": "/tmp", "scratch": _SCRATCH}))
        bundle.await_ready(self._read, "Check SGIEVAL_SANDBOX_IMAGE.")

    def exchange(self, job: bytes, seconds: float) -> dict[str, Any]:
        self._socket.sendall(job)
        reply: dict[str, Any] = receive(self._read)
        return reply

    def close(self) -> None:
        with suppress(DockerException, OSError):  # It may be removing itself already.
            self._container.remove(force=True, v=True)
        if self._stream is not None:
            self._stream._response.close()
        self._container.client.close()

    def _read(self, size: int) -> bytes:
        try:
            while not self._unread:
                stream, data = next(self._frames)
                self._unread = memoryview(data if stream == STDOUT else b"")
        except (StopIteration, SocketError):
            return b""
        data, self._unread = self._unread[:size], self._unread[size:]
        return bytes(data)
