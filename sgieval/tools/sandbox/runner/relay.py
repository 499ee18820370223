"""Run as a Jupyter cell in E2B. It passes one job to a new runner, and prints the reply."""

import os
import subprocess
import sys
from pathlib import Path


def relay(path: str, command: list[str], environment: dict[str, str]) -> None:
    messages = Path(path).read_bytes()
    Path(path).unlink()
    variables = [f"{name}={value}" for name, value in {"PATH": os.environ["PATH"], **environment}.items()]
    as_root = [] if os.getuid() == 0 else ["sudo", "-n"]
    arguments = [*as_root, "env", "-i", *variables, command[0] or sys.executable, *command[1:]]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/") as runner:
        assert runner.stdin and runner.stdout
        reply = b""
        for part in (messages[: (cut := 8 + int.from_bytes(messages[:8], "big"))], messages[cut:]):
            runner.stdin.write(part)
            runner.stdin.flush()
            reply = runner.stdout.read(int.from_bytes(runner.stdout.read(8), "big"))
            if reply.startswith(b'{"failure"'):
                break
    print(reply.decode())
