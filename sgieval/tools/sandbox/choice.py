"""The sandbox that the settings ask for."""

from sgieval.settings import Settings
from sgieval.tools.sandbox.e2b import E2BBackend
from sgieval.tools.sandbox.jobs import Limits
from sgieval.tools.sandbox.local import LocalBackend
from sgieval.tools.sandbox.pool import Backend, Sandbox


def open_sandbox(settings: Settings) -> Sandbox:
    limits = Limits(
        memory_bytes=settings.sandbox_memory_mb * 2**20, disk_bytes=settings.sandbox_disk_mb * 2**20
    )
    return Sandbox(_backend(settings), limits, settings.sandbox_slots)


def _backend(settings: Settings) -> Backend:
    name, python = settings.sandbox, settings.sandbox_python
    if name == "e2b":
        return E2BBackend(settings.sandbox_template, python)
    # Naming an interpreter or an image says which backend is meant.
    if name == "local" or (name == "auto" and python and "sandbox_image" not in settings.model_fields_set):
        return LocalBackend(python)
    from sgieval.tools.sandbox.docker import DockerBackend, has_image

    if name == "docker" or "sandbox_image" in settings.model_fields_set or has_image(settings.sandbox_image):
        return DockerBackend(settings.sandbox_image, python)
    return LocalBackend(python)
