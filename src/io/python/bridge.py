"""Runs a user's function for the Node process that started this one. Only the standard library is imported.

The request is one line of JSON on stdin. The reply on stdout is GREETING and then frames: the items of a loader or,
where the request names a `package` to serve, an answer to each call that follows on stdin.
"""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import json
import os
import signal
import sys
import threading
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

GREETING = b"\0vitest-llm-data bridge\0"
OWN = Path(__file__).parent / "llm_data_bridge"


def import_own(package: Path, module: str = "") -> ModuleType:
    """Leaves no bytecode among the installed files, and no folder of ours on the user's path."""
    folder, writes_none = str(package.parent), sys.dont_write_bytecode
    sys.path.insert(0, folder)
    sys.dont_write_bytecode = True
    try:
        return importlib.import_module(f"{package.name}.{module}".rstrip("."))
    finally:
        sys.dont_write_bytecode = writes_none
        sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(folder)]


def describe(error: BaseException) -> dict[str, Any]:
    """The whole traceback, less the frames of the bridge and of the import system that lead to the user's code."""
    frames = error.__traceback__
    while frames and frames.tb_next and is_plumbing(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    return {"kind": "error", "type": type(error).__name__, "traceback": text}


def is_plumbing(file: str) -> bool:
    is_ours = file == __file__ or Path(file).parent.name.startswith("llm_data_")
    return is_ours or file == importlib.__file__ or file.startswith("<frozen importlib")


def take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps stdin and stdout for the bridge. The user's code reads nothing, and whatever it prints goes to stderr."""
    requests, out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return requests, out


def end_with_node(requests: BinaryIO, out: BinaryIO) -> BinaryIO:
    """Node holds stdin open for as long as it lives. If it is killed, this process and its workers must go too.

    Whoever waits for that reads stdin, and hands on what comes through the stream that is returned.
    """
    reading, writing = os.pipe()

    def hand_on() -> None:
        with open(writing, "wb") as calls:
            while piece := os.read(requests.fileno(), 2**16):
                calls.write(piece)
                calls.flush()

    if sys.platform == "win32":

        def wait() -> None:
            hand_on()
            os._exit(1)

        threading.Thread(target=wait, daemon=True).start()
    else:
        # A process and not a thread, which code that is stuck in C would keep from running.
        if os.fork() == 0:
            try:
                for descriptor in (out.fileno(), reading, 1, 2):
                    os.close(descriptor)
                hand_on()
            finally:
                os.killpg(0, signal.SIGKILL)
        os.close(writing)
    return os.fdopen(reading, "rb")


def main() -> None:
    requests, out = take_streams()
    request = json.loads(requests.readline())
    calls = end_with_node(requests, out)
    faulthandler.enable()
    out.write(GREETING)
    out.flush()
    frames = import_own(OWN, "frames")
    with contextlib.suppress(frames.Hangup):
        try:
            if "package" in request:
                import_own(OWN, "calls").serve(calls, out, import_own(Path(request["package"])), request)
            else:
                import_own(OWN, "loader").stream(out, request)
            frames.send(out, {"kind": "end"})
        except frames.Refusal as refusal:
            frames.send(out, {"kind": "refusal", "of": refusal.kind, "detail": refusal.detail})
        except (Exception, SystemExit) as error:
            frames.send(out, describe(error))


if __name__ == "__main__":
    main()
