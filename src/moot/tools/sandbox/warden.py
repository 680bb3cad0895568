"""The program that runs the blocks and keeps the limits. It is sent as text, and needs only the standard library.

It reads one line of JSON. When its input then closes, moot has cancelled or died, and it ends everything. In a
sandbox it is process 1: the code cannot signal it, and the kernel ends the code when it exits.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

TIMED_OUT, KILLED = 124, 137
LINUX = sys.platform == "linux"
abandoned = threading.Event()


def watch_input() -> None:
    os.read(0, 1)
    abandoned.set()


def stand_guard() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets only the signals that it handles
    if LINUX:
        with contextlib.suppress(ImportError):
            import ctypes

            prctl = ctypes.CDLL(None).prctl
            prctl(4, 0, 0, 0, 0)  # not dumpable: the code cannot trace this process or open its input
            prctl(36, 1, 0, 0, 0)  # subreaper: orphans stay our descendants


def set_limits(job: dict[str, Any]) -> None:
    if sys.platform == "win32":
        return
    import resource

    limits = {resource.RLIMIT_DATA: job["memory"], resource.RLIMIT_FSIZE: job["file"], resource.RLIMIT_CORE: 0}
    if job["own_user"]:  # elsewhere this would count all of the user's processes
        limits[resource.RLIMIT_NPROC] = job["processes"] * 2
    for kind, most in limits.items():
        with contextlib.suppress(ValueError, OSError):  # it is lower already
            resource.setrlimit(kind, (most, most))


def descendants() -> dict[int, int]:
    """The resident bytes of each process below this one."""
    if sys.platform != "linux":
        return {}
    children: dict[int, list[tuple[int, int]]] = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            fields = (path / "stat").read_bytes().rpartition(b")")[2].split()
            size = int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
            children.setdefault(int(fields[1]), []).append((int(path.name), size))
    found = children.pop(os.getpid(), [])
    for pid, _ in found:
        found += children.pop(pid, [])
    return dict(found)


def own_share(pid: int, resident: int) -> int:
    """Forked workers share most of their pages, which should count once."""
    try:
        return int(Path(f"/proc/{pid}/smaps_rollup").read_bytes().split(b"Pss:")[1].split()[0]) * 1024
    except (FileNotFoundError, ProcessLookupError):
        return 0
    except (OSError, IndexError):
        return resident


def breach(job: dict[str, Any], deadline: float) -> tuple[int, str] | None:
    if abandoned.is_set():
        return KILLED, "cancelled"
    if time.monotonic() > deadline:
        return TIMED_OUT, f"the time limit is {job['seconds']:g} seconds"
    running = descendants()
    if len(running) > job["processes"]:
        return KILLED, f"the limit is {job['processes']} processes"
    if sum(running.values()) > job["memory"] and sum(own_share(*one) for one in running.items()) > job["memory"]:
        return KILLED, f"the memory limit is {job['memory'] >> 20} MB"
    return None


def end_all(children: list[subprocess.Popen[bytes]]) -> None:
    if os.getpid() == 1:
        return
    for child in children:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                if child.poll() is None:
                    subprocess.run(["taskkill", "/T", "/F", "/PID", str(child.pid)], capture_output=True)
            elif not LINUX:
                os.killpg(child.pid, signal.SIGKILL)
    if sys.platform != "linux":
        return
    while left := descendants():
        for pid in left:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.wait()


def reap_orphans(child: int) -> None:
    if sys.platform != "linux":
        return
    with contextlib.suppress(ChildProcessError):
        while dead := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if dead.si_pid == child:
                return
            os.waitpid(dead.si_pid, 0)


def start(block: dict[str, str], script: Path) -> subprocess.Popen[bytes]:
    script.write_bytes(block["code"].encode(errors="replace") + b"\n")
    shell = "/bin/bash" if Path("/bin/bash").exists() else "sh"
    command = [sys.executable if block["language"] == "python" else shell, str(script)]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, start_new_session=True)


def run(job: dict[str, Any], scripts: Path, children: list[subprocess.Popen[bytes]]) -> int:
    deadline = time.monotonic() + job["seconds"]
    for number, block in enumerate(job["blocks"], 1):
        child = start(block, scripts / f"block{number}.{'py' if block['language'] == 'python' else 'sh'}")
        children.append(child)
        while (code := child.poll()) is None:
            reap_orphans(child.pid)
            if stop := breach(job, deadline):
                with contextlib.suppress(OSError):
                    os.write(1, f"\n[stopped: {stop[1]}]\n".encode())
                return stop[0]
            time.sleep(0.01)
        if code:
            return code if code > 0 else 128 - code
    return 0


def main() -> int:
    stand_guard()
    job = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=watch_input, daemon=True).start()
    set_limits(job)
    children: list[subprocess.Popen[bytes]] = []
    with tempfile.TemporaryDirectory(prefix="moot-", ignore_cleanup_errors=True) as scripts:
        try:
            return run(job, Path(scripts), children)
        except OSError as error:
            print(f"cannot run the block: {error}", flush=True)
            return 126
        finally:
            end_all(children)


if __name__ == "__main__":
    os._exit(main())
