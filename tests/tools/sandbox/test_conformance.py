"""What every backend promises. Each probe aims only at a listener, file or process that the test made."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import textwrap
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from sgieval.judge import loop
from sgieval.settings import load_settings
from sgieval.tools.sandbox.choice import open_sandbox
from sgieval.tools.sandbox.jobs import Job, Script
from tests.e2b_stand_in import E2BStandIn
from tests.machine import require

SECRET = "secret-" + uuid.uuid4().hex


class Box:
    def __init__(self, backend):
        settings = load_settings(sandbox=backend, sandbox_slots=2, sandbox_memory_mb=256, sandbox_disk_mb=32)
        self.backend, self.sandbox = backend, open_sandbox(settings)

    async def arun(self, *codes, seconds=30, files=()):
        """Each code as a job of its own, in one session."""
        async with self.sandbox.session() as session:
            results = []
            for code in codes:
                laid_out = {"main.py": textwrap.dedent(code).encode(), **dict(files)}
                results += await session.run(Job(files=laid_out, steps=[Script("main.py", seconds)]))
            return results

    def run_each(self, *codes, **options):
        return loop.submit(self.arun(*codes, **options)).result(300)

    def run(self, code, **options):
        return self.run_each(code, **options)[0]

    def attempts(self, *statements):
        """The statements that did not raise OSError."""
        lines = [f"try:\n    {each}\n    print({each!r})\nexcept OSError:\n    pass" for each in statements]
        result = self.run("\n".join(["import fcntl, os, resource, signal, socket", *lines]))
        assert result.succeeded, result.stderr
        return result.stdout.splitlines()


@pytest.fixture(scope="module", params=["local", "docker", "e2b"])
def warm(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SGIEVAL_SANDBOX", "local")
        require(request.param)
    stand_in = E2BStandIn() if request.param == "e2b" else None
    box = Box(request.param)
    yield box, stand_in
    box.sandbox.close()
    if stand_in:
        left = list(stand_in.machines)
        stand_in.stop()
        assert left == []


@pytest.fixture
def box(warm, monkeypatch):
    monkeypatch.setenv("LAB_API_KEY", SECRET)
    for name, value in (warm[1].environment if warm[1] else {}).items():
        monkeypatch.setenv(name, value)
    return warm[0]


def processes_named(name):
    """The host sees the processes of its containers too."""
    found = []
    for path in Path("/proc").glob("[0-9]*/comm"):
        with suppress(OSError):
            found += [path] * (path.read_text().strip() == name)
    return found


def test_a_script_behaves_as_under_a_fresh_interpreter(box):
    result = box.run(
        """
        import atexit, os, sys, threading, time
        import helper
        assert __name__ == "__main__" and sys.argv == ["main.py"] and os.path.samefile(__file__, "main.py")
        assert sys.stdin.read() == "" and sorted(os.listdir()) == ["data", "helper.py", "main.py"]
        atexit.register(print, "at exit")
        threading.Thread(target=lambda: (time.sleep(0.1), print("thread"))).start()
        print(helper.UNIT, open("data/x.csv").read())
        sys.exit("gave up")
        """,
        files={"helper.py": "UNIT = 'µm'".encode(), "data/x.csv": b"1,2"},
    )
    assert (result.stdout, result.stderr) == ("µm 1,2\nthread\nat exit\n", "gave up\n")
    assert (result.returncode, result.limit) == (1, None)


def test_steps_share_a_folder_and_stop_at_the_first_failure(box):
    files = {"a.py": b"f = open('x', 'w'); f.write('left open')", "b.py": b"print(open('x').read()); 1/0"}

    async def run():
        async with box.sandbox.session() as session:
            return await session.run(Job(files=files, steps=[Script(f"{name}.py", 30) for name in "aba"]))

    _, second = loop.submit(run()).result()
    assert second.stdout == "left open\n"
    assert second.stderr.startswith('Traceback (most recent call last):\n  File "b.py", line 1')


def test_ordinary_scientific_code_works(box):
    result = box.run("""
        import asyncio, getpass, multiprocessing, pathlib
        import shutil, sqlite3, subprocess, sys, tempfile
        import numpy, pandas, scipy.linalg
        pandas.DataFrame(scipy.linalg.inv(numpy.eye(3))).to_csv("x.csv")
        shutil.copy2("x.csv", tempfile.mkdtemp())
        pathlib.Path("touched").touch()
        sqlite3.connect("x.db").execute("create table t (x)")
        multiprocessing.Value("i", getpass.getuser() != "")
        asyncio.run(asyncio.sleep(0))
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(abs, [-1, -2]), pathlib.Path("touched").exists(), flush=True)
        subprocess.run([sys.executable, "-c", "import numpy; print('child')"], check=True)
    """)
    assert (result.stdout, result.stderr) == ("[1, 2] True\nchild\n", "")


def test_a_run_has_its_own_random_state_and_no_trace_of_an_earlier_one(box):
    mark = f"mark{uuid.uuid4().hex}"
    look = f"""
        import glob, os, random, numpy
        print(random.random(), numpy.random.rand())
        places = [".", os.environ["HOME"], "/tmp", "/dev/shm"]
        assert not hasattr(numpy, "mark") and not any(os.path.exists(p + "/{mark}") for p in places)
        numpy.mark = 1
        for place in places[: {2 if box.backend == "e2b" else 4}]:
            try:
                os.mkdir(place + "/{mark}", 0)
            except OSError:
                pass
    """
    results = [*box.run_each(look, look), box.run(look)]
    assert [result.stderr for result in results] == [""] * 3
    assert len({number for result in results for number in result.stdout.split()}) == 6


def test_what_one_run_changes_in_its_runner_does_not_reach_the_next(box):
    look = """
        import ctypes, os
        print(os.nice(0), ctypes.CDLL(None).shmget(KEY, 0, 0) >= 0)
    """
    # The key is this test's own, and the process is the runner above this run's warden.
    change = """
        import contextlib, ctypes, os
        ctypes.CDLL(None).shmget(KEY, 1, 0o1600)
        with contextlib.suppress(OSError):
            runner = int(open(f"/proc/{os.getppid()}/stat").read().split()[3])
            os.setpriority(os.PRIO_PROCESS, runner, 9)
    """
    if box.backend == "e2b":
        pytest.skip("A machine serves one submission alone.")
    key = str(uuid.uuid4().int % 2**31)
    before, _, after = box.run_each(*(code.replace("KEY", key) for code in (look, change, look)))
    assert after.stdout == before.stdout != ""


def test_code_cannot_reach_a_loopback_listener(box, tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(f"\0{SECRET}")
        box.attempts(f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})")
        ports = [tcp.getsockname()[1], *[8888] * (box.backend == "e2b")]
        connections = [f"socket.create_connection(('127.0.0.1', {port}), 2)" for port in ports]
        datagram = f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '\\0{SECRET}')"
        assert box.attempts(*connections, datagram) == []
        with pytest.raises(BlockingIOError):
            udp.recv(1, socket.MSG_DONTWAIT)


def test_code_cannot_read_or_change_files_outside_its_folder(box, tmp_path):
    outside = tmp_path / "key"
    outside.write_text(SECRET)
    before, path = outside.stat(), repr(str(outside))
    refused = [
        f"open({path}).read()",
        f"open({path}, 'a')",
        f"os.open({path}, os.O_RDONLY | os.O_TRUNC)",
        f"os.truncate({path}, 0)",
        f"os.unlink({path})",
        f"os.rename({path}, 'taken')",
        f"os.link({path}, 'linked')",
        f"os.symlink({path}, 'pointer'); open('pointer').read()",
        f"os.chown({path}, 1, 1)",
        f"os.setxattr({path}, 'user.x', b'1')",
        f"os.listdir({str(tmp_path)!r})",
        f"open({str(tmp_path / 'new')!r}, 'w')",
        f"open({__file__!r}).read()",
    ]
    assert box.attempts(*refused) == []
    box.attempts(f"os.chmod({path}, 0o777)", f"os.utime({path}, (1, 1))", f"os.utime({path})")
    after = outside.stat()
    assert (after.st_mode, after.st_mtime_ns, outside.read_text()) == (
        before.st_mode,
        before.st_mtime_ns,
        SECRET,
    )


def test_code_cannot_see_the_services_environment(warm, box):
    fresh = Box(box.backend)  # Started with the secret set.
    result = fresh.run(f"""
        import os
        print(os.environ, open("/proc/self/environ").read())
        for pid in ({os.getpid()}, os.getppid()):
            try:
                print(open(f"/proc/{{pid}}/environ").read())
            except OSError:
                pass
    """)
    fresh.sandbox.close()
    assert "PATH" in result.stdout
    assert SECRET not in result.stdout
    assert "PYTEST" not in result.stdout


def test_code_cannot_signal_or_limit_a_process_of_the_service(box):
    with subprocess.Popen(
        [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, start_new_session=True
    ) as victim:
        pid = victim.pid
        box.attempts(
            f"os.kill({pid}, signal.SIGTERM)",
            f"os.killpg({pid}, signal.SIGTERM)",
            f"signal.pidfd_send_signal(os.pidfd_open({pid}), signal.SIGTERM)",
            f"r, w = os.pipe(); fcntl.fcntl(r, fcntl.F_SETOWN, {pid}); fcntl.fcntl(r, fcntl.F_SETFL, os.O_ASYNC); os.write(w, b'x')",
            f"resource.prlimit({pid}, resource.RLIMIT_NOFILE, (7, 7))",
            f"os.setpriority(os.PRIO_PROCESS, {pid}, 19)",
        )
        assert victim.poll() is None
        assert os.getpriority(os.PRIO_PROCESS, pid) == os.getpriority(os.PRIO_PROCESS, 0)
        assert " 7 " not in Path(f"/proc/{pid}/limits").read_text()
        victim.communicate(b"\n")


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_code_that_turns_on_its_warden_fails_and_is_no_outage(box, blow):
    attack, after = box.run_each(
        f"import os, time; os.kill(os.getppid(), {int(blow)}); time.sleep(20)", "print(1)"
    )
    assert (attack.succeeded, after.stdout) == (False, "1\n")


RUNAWAYS = {
    "time": "signal.signal(signal.SIGTERM, signal.SIG_IGN)\nwhile True: pass",
    "output": "while 1: print('row ' * 500)",
    # Bounded, so that a broken guard fails the test and not the machine.
    "processes": "for _ in range(9):\n    with suppress(OSError): os.fork()\ntime.sleep(60)",
    "memory": "hoard = [b'x' * 2**24 for _ in range(56)]\ntime.sleep(60)",
    "disk": "for n in range(200):\n    with suppress(OSError), open(str(n), 'wb') as f: f.write(bytes(2**20))\ntime.sleep(60)",
}
HIDDEN = {
    "processes": "threading.stack_size(2**18)\nfor _ in range(400):\n    with suppress(RuntimeError): threading.Thread(target=time.sleep, args=(60,)).start()",
    "memory": "os.fork(); os.fork()\nhoard = b'x' * 100 * 2**20\ntime.sleep(60)",
    "disk": "files = [tempfile.TemporaryFile(buffering=0) for _ in range(100)]\nfor f in files:\n    with suppress(OSError): f.write(bytes(2**20))\ntime.sleep(60)",
}


@pytest.mark.parametrize(("limit", "code"), [*RUNAWAYS.items(), *HIDDEN.items()], ids=[*RUNAWAYS, *HIDDEN])
def test_a_runaway_ends_at_its_limit_leaves_nothing_and_disturbs_no_other(box, limit, code):
    name = uuid.uuid4().hex[:15]
    start = f"import ctypes, os, signal, tempfile, threading, time\nfrom contextlib import suppress\nctypes.CDLL(None).prctl(15, b'{name}')\n"

    async def both():
        return await asyncio.gather(
            box.arun(
                start + code, "open('x', 'w').write('1'); print('next')", seconds=2 if limit == "time" else 30
            ),
            box.arun("import time; time.sleep(0.5); print(sum(range(10**6)))"),
        )

    (runaway, following), (neighbour,) = loop.submit(both()).result(300)
    assert (runaway.limit, runaway.succeeded) == (limit, False)
    assert len(runaway.stdout) <= 8 * 2**20
    assert (neighbour.stdout, following.stdout) == ("499999500000\n", "next\n")
    assert processes_named(name) == []


def test_a_daemon_does_not_outlive_its_run(box):
    name = uuid.uuid4().hex[:15]
    result = box.run(f"""
        import contextlib, ctypes, os, time
        ctypes.CDLL(None).prctl(15, b"{name}")
        if os.fork() == 0:
            with contextlib.suppress(OSError):
                os.setsid()
            if os.fork() == 0:
                time.sleep(60)
            os._exit(0)
        os.wait()
    """)
    assert (result.succeeded, processes_named(name)) == (True, [])


def test_waiting_for_a_slot_does_not_count_against_the_code(box):
    async def crowd():
        holders = [box.arun("import time; time.sleep(3)") for _ in range(2)]
        return await asyncio.gather(*holders, *(box.arun("print(6 * 7)", seconds=2) for _ in range(4)))

    assert [results[0].stdout for results in loop.submit(crowd()).result(300)[2:]] == ["42\n"] * 4


def test_a_cancelled_run_is_killed(box):
    name = uuid.uuid4().hex[:15]
    running = loop.submit(
        box.arun(f"import ctypes, time; ctypes.CDLL(None).prctl(15, b'{name}'); time.sleep(200)", seconds=300)
    )
    for wanted in (True, False):
        deadline = time.monotonic() + 100
        while bool(processes_named(name)) != wanted:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        running.cancel()
    assert box.run("print(1)").stdout == "1\n"
