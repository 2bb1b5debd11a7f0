"""Runs tasks on a Ray cluster. Each task is a Node process that runs worker.js.

The request is one line of JSON on stdin. Each reply is a line of JSON after MARK on stdout, in the order of the tasks.
When this process ends, Ray stops the tasks that are left.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections import deque
from typing import Any, NoReturn
from urllib.parse import urlsplit

MARK = "vitest-llm-data reply "
RETRIES = 3
CONNECT_SECONDS = 60
NO_CPU_SECONDS = 120
POLL_SECONDS = 5


def run_task(node: str, worker: str, cwd: str, order: str) -> dict[str, str]:
    """Runs on a node. Ray tries it again if the node or its worker is lost, or if Node is killed."""
    import ray

    node_id = ray.get_runtime_context().get_node_id()
    place = f"the Ray node {socket.gethostname()} ({node_id[:8]})"
    if shutil.which(node) is None:
        return {"failure": "no-node", "detail": node, "place": place}
    if not os.path.isfile(worker):
        return {"failure": "no-package", "detail": worker, "place": place}
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(
            [node, worker, place],
            cwd=cwd if os.path.isdir(cwd) else None,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            bufsize=0,
        ) as child:
            assert child.stdin and child.stdout
            with contextlib.suppress(BrokenPipeError):
                child.stdin.write(f"{order}\n".encode())
            output = child.stdout.read()
            status = child.wait()
        if status == 0 and output:
            return {"answer": output.rpartition(b"\n")[2].decode(), "node": node_id}
        if status < 0:
            raise ChildProcessError(f"Node was ended by signal {-status} on {place}.")
        log.seek(0)
        return {"failure": "crashed", "detail": log.read()[-4000:].decode(errors="replace"), "place": place}


def send(reply: dict[str, str]) -> None:
    sys.stdout.write(f"\n{MARK}{json.dumps(reply)}\n")
    sys.stdout.flush()


def fail(failure: str, detail: object) -> NoReturn:
    send({"failure": failure, "detail": str(detail)})
    os._exit(1)


def end_with_stdin() -> None:
    """Node holds stdin open for as long as it lives."""
    os.read(0, 1)
    os._exit(1)


def connect(address: str) -> Any:
    # Anywhere below `uv run`, Ray would upload the working directory and build its environment on every node.
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    try:
        import ray
    except ImportError as error:
        fail("no-ray", error)
    # By itself, Ray would go on trying for many minutes.
    patience = threading.Timer(CONNECT_SECONDS, fail, ["no-cluster", f"No answer in {CONNECT_SECONDS} seconds."])
    patience.start()
    try:
        if address != "auto":
            parts = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((parts.hostname, parts.port or 0), timeout=10).close()
        ray.init(address=address, log_to_driver=False)
    except Exception as error:
        fail("no-cluster", error)
    patience.cancel()
    return ray


def wait_for(ray: Any, result: Any) -> None:
    """Ray would wait for a CPU for ever. A cluster that has none gets some time, because it may be scaling up."""
    without_cpu = 0
    while not ray.wait([result], timeout=POLL_SECONDS)[0]:
        without_cpu = 0 if ray.cluster_resources().get("CPU") else without_cpu + POLL_SECONDS
        if without_cpu >= NO_CPU_SECONDS:
            fail("no-cpu", NO_CPU_SECONDS)


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=end_with_stdin, daemon=True).start()
    ray = connect(request["address"])
    task = ray.remote(
        num_cpus=1, max_retries=RETRIES, retry_exceptions=[ChildProcessError], scheduling_strategy="SPREAD"
    )(run_task)
    waiting = deque(
        task.remote(request["node"], request["worker"], request["cwd"], order) for order in request["orders"]
    )
    while waiting:
        try:
            wait_for(ray, waiting[0])
            reply = ray.get(waiting.popleft())
        except ray.exceptions.RayError as error:
            fail("lost", getattr(error, "cause", None) or error)
        send(reply)


if __name__ == "__main__":
    main()
