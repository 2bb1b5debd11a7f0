"""Stands in for `python`, and runs each script in a fork of a process that has imported the trainers already.

`preloaded.py serve SOCKET MODULE...` imports and waits. `preloaded.py run SOCKET SCRIPT` hands it its streams.
"""

import json
import os
import socket
import sys


def serve(path: str, modules: list[str]) -> None:
    import importlib
    import runpy
    import signal

    sys.path.insert(0, os.getcwd())
    for name in ["torch", *modules]:
        importlib.import_module(name)
    # The pipelines themselves are imported anew, as a user's are.
    for name, module in list(sys.modules.items()):
        if os.path.dirname(vars(module).get("__file__") or "") == os.getcwd() and name != "__main__":
            del sys.modules[name]
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.create_server(path, family=socket.AF_UNIX) as server:
        print("ready", flush=True)
        while True:
            client, _ = server.accept()
            request, streams, _, _ = socket.recv_fds(client, 2**16, 3)
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                os.setsid()
                for number, stream in enumerate(streams):
                    os.dup2(stream, number)
                    os.close(stream)
                try:
                    runpy.run_path(json.loads(request), run_name="__main__")
                finally:
                    client.shutdown(socket.SHUT_RDWR)
                    os._exit(0)
            client.close()
            for stream in streams:
                os.close(stream)


def run(path: str, script: str) -> None:
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(path)
        socket.send_fds(server, [json.dumps(script).encode()], [0, 1, 2])
        server.recv(1)


if __name__ == "__main__":
    command, path, *rest = sys.argv[1:]
    serve(path, rest) if command == "serve" else run(path, *rest)
