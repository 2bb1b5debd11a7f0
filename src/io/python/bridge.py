"""Runs a user's loader, and streams what it yields to the Node process that started this one.

The request is one line of JSON on stdin. The reply on stdout is GREETING and then frames: the sizes of a header and
of a body as two little-endian u64, the header as JSON, and the body, which holds the header's tensors back to back.

Only the standard library is imported. torch and NumPy are recognised by what their objects can do.
"""

from __future__ import annotations

import array
import base64
import contextlib
import ctypes
import dataclasses
import faulthandler
import importlib
import importlib.util
import inspect
import itertools
import json
import os
import pickle
import signal
import struct
import sys
import threading
import time
import traceback
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

GREETING = b"\0vitest-llm-data bridge\0"
# Seldom, so that Node stays idle while a loader is timed.
REPORT_SECONDS = 1
SENT_AS_IS = {"bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"}


class Refusal(Exception):
    """The loader is not what was asked for. Node has the words for each kind."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(kind)
        self.kind = kind
        self.detail = detail


class Hangup(BaseException):
    """Node has read all that it wants."""


def send(out: BinaryIO, header: dict[str, Any], parts: Sequence[bytes] = ()) -> None:
    text = json.dumps(header).encode()
    try:
        out.writelines([struct.pack("<QQ", len(text), sum(map(len, parts))), text, *parts])
        out.flush()
    except OSError as error:
        raise Hangup from error


def fold(name: object) -> str:
    return str(name).replace("_", "").lower()


def named(value: Any, part_names: list[str] | None = None) -> Any:
    """A mapping for anything whose parts have names. Other values stay as they are."""
    if isinstance(value, (list, tuple)) and part_names is not None:
        if len(value) != len(part_names):
            raise Refusal("columns", str(len(value)))
        return {name: value[i] for i, name in enumerate(part_names)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if dataclasses.is_dataclass(value) and not isinstance(value, Mapping):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # TensorDict and some batch classes act as mappings without saying so.
    if not isinstance(value, Mapping) and hasattr(value, "keys") and hasattr(value, "items"):
        return dict(value.items())
    return value


class Frame:
    """One item, as JSON in which each tensor is null, and the tensors with the paths to their places."""

    def __init__(self, item: Any, wanted: set[str] | None) -> None:
        self.wanted = wanted
        self.tensors: list[dict[str, Any]] = []
        self.parts: list[bytes] = []
        self.value = self.encode(item, [])

    def encode(self, value: Any, path: list[str | int]) -> Any:
        if value is None or isinstance(value, (str, int, float)):
            return value
        if isinstance(value, (bytes, bytearray)):
            return self.add(path, "uint8", None, bytes(value))
        if hasattr(value, "data_ptr") and hasattr(value, "is_sparse") and not hasattr(value, "keys"):
            return self.from_torch(value, path)
        value = named(value)
        if isinstance(value, Mapping):
            outermost = not any(isinstance(step, str) for step in path)
            wanted = self.wanted if outermost else None
            return {
                str(key): self.encode(value[key], [*path, str(key)]) if wanted is None or fold(key) in wanted else None
                for key in value
            }
        if isinstance(value, (list, tuple, range, array.array)):
            return self.from_list(value, path)
        if hasattr(value, "__array__"):
            return self.from_numpy(value.__array__(), path)
        if not path:
            raise Refusal("item", type(value).__name__)
        return f"<{type(value).__name__}>"

    def from_list(self, values: Sequence[Any], path: list[str | int]) -> Any:
        if values and type(values[0]) is int:
            with contextlib.suppress(TypeError, OverflowError):
                return self.add(path, "list", None, array.array("i", values).tobytes())
        return [self.encode(each, [*path, i]) for i, each in enumerate(values)]

    def from_torch(self, tensor: Any, path: list[str | int]) -> Any:
        if getattr(tensor, "is_nested", False):
            return self.from_list(tensor.unbind(), path)
        if tensor.dim() == 0:
            return self.encode(tensor.item(), path)
        dtype = str(tensor.dtype).rpartition(".")[2]
        dense = tensor.detach().to_dense().cpu()
        dense = (dense if dtype in SENT_AS_IS else dense.float()).contiguous()
        size = dense.numel() * dense.element_size()
        data = bytes((ctypes.c_char * size).from_address(dense.data_ptr())) if size else b""
        return self.add(path, dtype, list(dense.shape), data)

    def from_numpy(self, values: Any, path: list[str | int]) -> Any:
        dtype = values.dtype.name
        if values.ndim == 0 or (dtype not in SENT_AS_IS and "float" not in dtype):
            return self.encode(values.tolist(), path)
        native = values.astype(dtype if dtype in SENT_AS_IS else "float32", copy=False)
        return self.add(path, dtype, list(values.shape), native.tobytes())

    def add(self, path: list[str | int], dtype: str, shape: list[int] | None, data: bytes) -> Any:
        self.tensors.append({"path": path, "dtype": dtype, "shape": shape, "bytes": len(data)})
        self.parts.append(data)
        return None


def send_item(out: BinaryIO, item: Any, request: dict[str, Any]) -> None:
    wanted = request["fields"] and set(request["fields"])
    frame = Frame(named(item, request["columns"]), wanted)
    send(out, {"kind": "item", "value": frame.value, "tensors": frame.tensors}, frame.parts)


def shape_of(values: Any) -> tuple[int, ...] | None:
    return tuple(values.shape) if hasattr(values, "shape") else None


def count(values: Any, only_set: bool = False) -> int | None:
    """The elements of a tensor or of nested lists, or those that are not 0. None for what is no tensor."""
    shape = shape_of(values)
    if shape is not None:
        if only_set:
            return int(values.count_nonzero() if hasattr(values, "count_nonzero") else (values != 0).sum())
        total = 1
        for size in shape:
            total *= size
        return total
    if not isinstance(values, (list, tuple)):
        return None
    if not values or isinstance(values[0], (int, float)):
        return len(values) - (values.count(0) if only_set else 0)
    counts = [count(each, only_set) for each in values]
    return None if None in counts else sum(each or 0 for each in counts)


def count_tokens(item: Any, names: dict[str, Any]) -> tuple[int | None, int | None]:
    """All ids of a batch, and those that its attention mask keeps."""
    if isinstance(item, (list, tuple)) and item and not isinstance(item[0], (int, float)) and shape_of(item[0]) != ():
        # The ids come first in an (x, y) pair. Nothing says where they are among more parts.
        item = named(item[0]) if len(item) <= 2 else None
    if not isinstance(item, Mapping):
        return count(item), None
    keys = {fold(key): key for key in item}
    ids, mask = (
        next((item[keys[name]] for name in names[role] if name in keys and count(item[keys[name]]) is not None), None)
        for role in ("ids", "mask")
    )
    tokens = count(ids)
    marks_padding = mask is not None and shape_of(mask) == shape_of(ids) and count(mask) == tokens
    return tokens, count(mask, only_set=True) if marks_padding else None


def send_timings(out: BinaryIO, items: Iterator[Any], request: dict[str, Any]) -> None:
    """Times each `next`, as a plain loop would wait for it. Only counts are sent, so that Node adds no cost."""
    # Three values for each batch. Kept tuples would set off the garbage collector, on the loader's time.
    timings: list[float | None] = []
    reported = started = time.perf_counter()
    try:
        for item in itertools.islice(items, request["count"]["most"]):
            ended = time.perf_counter()
            tokens, real = count_tokens(named(item, request["columns"]), request["count"])
            if tokens is not None:
                timings += ((ended - started) * 1000, tokens, real)
            if tokens is None or ended - reported > REPORT_SECONDS:
                send(out, {"kind": "timings", "timings": timings})
                timings, reported = [], ended
            if tokens is None:
                # Node counts it, or says what is wrong with it.
                send_item(out, item, request)
            started = time.perf_counter()
    finally:
        send(out, {"kind": "timings", "timings": timings})


def drop_stale_bytecode(file: Path) -> None:
    """Python trusts bytecode by the source's size and its time in whole seconds, which a quick edit leaves alone."""
    with contextlib.suppress(OSError):
        cached = Path(importlib.util.cache_from_source(str(file)))
        if cached.stat().st_mtime <= file.stat().st_ctime:
            cached.unlink()


def import_file(file: Path) -> ModuleType:
    """Imports a file under its real name if it can, because a spawned worker imports it again by that name."""
    drop_stale_bytecode(file)
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").exists() and root != root.parent:
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(root))
    sys.path.append(str(file.parent))
    taken = parts[0] in sys.modules or parts[0] in sys.builtin_module_names
    if not taken and not any("." in part for part in parts):
        return importlib.import_module(".".join(parts))
    spec = importlib.util.spec_from_file_location("_loader", file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{file} cannot be imported")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def find_target(request: dict[str, Any]) -> Any:
    # The first entry is this file's folder, unless PYTHONSAFEPATH left it out.
    sys.path[:] = [str(Path.cwd()), *(entry for entry in sys.path if Path(entry) != Path(__file__).parent)]
    sys.argv[:] = [request["file"] or request["module"]]
    module = import_file(Path(request["file"])) if request["file"] else importlib.import_module(request["module"])
    if not hasattr(module, request["name"]):
        own = [name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
        raise Refusal("name", ", ".join(own))
    return getattr(module, request["name"])


def open_loader(target: Any, args: dict[str, Any]) -> Any:
    loader = target(**args) if callable(target) or args else target
    if isinstance(loader, (Mapping, str, bytes)):
        raise Refusal("mapping" if isinstance(loader, Mapping) else "loader", type(loader).__name__)
    if isinstance(loader, Iterable) or (hasattr(loader, "__getitem__") and hasattr(loader, "__len__")):
        return loader
    raise Refusal("loader", type(loader).__name__)


def drops_last(loader: Any) -> bool | None:
    """The innermost batch sampler decides. accelerate's loaders hand on the attributes of the one that they wrap."""
    sampler = getattr(loader, "batch_sampler", None)
    # A DataLoader that does not make the batches itself has drop_last=False, whatever becomes of the last.
    is_mute = hasattr(loader, "batch_sampler") and getattr(loader, "batch_size", 0) is None
    own = None if is_mute else getattr(loader, "drop_last", None)
    inner = None if sampler is None else drops_last(sampler)
    return next((each for each in (inner, own) if isinstance(each, bool)), None)


def facts_of(loader: Any) -> dict[str, Any]:
    """What the loader says of itself. One over a stream has a `__len__` that raises, or gives sys.maxsize."""
    facts: dict[str, Any] = {}
    with contextlib.suppress(Exception):
        if (length := len(loader)) < 2**53:
            facts["length"] = length
    with contextlib.suppress(Exception):
        if (drops := drops_last(loader)) is not None:
            facts["dropsLast"] = drops
    with contextlib.suppress(Exception):
        if any(kind.__name__ == "IterableDataset" for kind in type(loader.dataset).__mro__) and loader.num_workers > 1:
            facts["streams"] = int(loader.num_workers)
    return facts


def lazily(loader: Any) -> Generator[Any, None, None]:
    """Makes starting the workers part of the first batch's time, and runs a generator's `finally` on `close`."""
    # A map-style dataset need not raise IndexError at its end, which is all that iter() would stop at.
    yield from loader if isinstance(loader, Iterable) else (loader[i] for i in range(len(loader)))


def send_state(out: BinaryIO, loader: Any, after: int) -> None:
    """Takes a checkpoint inside the loop, as a trainer does. It travels through Node, so no file is written."""
    lacking = [name for name in ("state_dict", "load_state_dict") if not hasattr(loader, name)]
    if lacking:
        raise Refusal("stateless", f"{type(loader).__name__}, which has no {' and no '.join(lacking)}")
    with contextlib.closing(lazily(loader)) as items:
        read = 0
        for _ in itertools.islice(items, after):
            send(out, {"kind": "passed"})
            read += 1
        if read < after:
            raise Refusal("short", str(after))
        send(out, {"kind": "state", "state": base64.b64encode(pickle.dumps(loader.state_dict())).decode()})


def send_inspection(out: BinaryIO, target: Any, offered: dict[str, Any], most: int) -> None:
    """Calls the function with those of the offered arguments that it takes, and tries a checkpoint of its loader."""
    parameters = list(inspect.signature(target).parameters) if callable(target) else []
    loader = open_loader(target, {name: offered[name] for name in parameters if name in offered})
    with contextlib.closing(lazily(loader)) as items:
        batches = sum(1 for _ in itertools.islice(items, most))
        try:
            # accelerate's loaders have the method, and it raises unless they wrap a loader that keeps a state.
            is_stateful = loader.state_dict() is not None and hasattr(loader, "load_state_dict")
        except Exception:
            is_stateful = False
    found = {"parameters": parameters, "batches": batches, "isStateful": is_stateful}
    send(out, {"kind": "state", "state": json.dumps(found)})


def stream(out: BinaryIO, request: dict[str, Any]) -> None:
    target = find_target(request)
    if "inspect" in request:
        send_inspection(out, target, request["args"], request["inspect"])
        return
    loader = open_loader(target, request["args"])
    if "saveAfter" in request:
        send_state(out, loader, request["saveAfter"])
        return
    if "state" in request:
        loader.load_state_dict(pickle.loads(base64.b64decode(request["state"])))
    send(out, {"kind": "loader", "facts": facts_of(loader)})
    with contextlib.closing(lazily(loader)) as items:
        if request["count"]:
            send_timings(out, items, request)
        else:
            for item in items:
                send_item(out, item, request)


def describe(error: BaseException) -> dict[str, Any]:
    """The whole traceback, less the frames of this file and of the import system that lead to the user's code."""
    frames = error.__traceback__
    while frames and frames.tb_next and is_plumbing(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    return {"kind": "error", "type": type(error).__name__, "traceback": text}


def is_plumbing(file: str) -> bool:
    return file in (__file__, importlib.__file__) or file.startswith("<frozen importlib")


def take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Keeps stdin and stdout for the bridge. The loader reads nothing, and whatever it prints goes to stderr."""
    requests, out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return requests, out


def end_with_node(requests: BinaryIO, out: BinaryIO) -> None:
    """Node holds stdin open for as long as it lives. If it is killed, this process and its workers must go too."""
    if sys.platform == "win32":

        def wait() -> None:
            os.read(requests.fileno(), 1)
            os._exit(1)

        threading.Thread(target=wait, daemon=True).start()
    elif os.fork() == 0:
        # A process and not a thread, which a loader that is stuck in C code would keep from running.
        try:
            for descriptor in (out.fileno(), 1, 2):
                os.close(descriptor)
            requests.read()
        finally:
            os.killpg(0, signal.SIGKILL)


def main() -> None:
    requests, out = take_streams()
    request = json.loads(requests.readline())
    end_with_node(requests, out)
    faulthandler.enable()
    out.write(GREETING)
    out.flush()
    with contextlib.suppress(Hangup):
        try:
            stream(out, request)
            send(out, {"kind": "end"})
        except Refusal as refusal:
            send(out, {"kind": "refusal", "of": refusal.kind, "detail": refusal.detail})
        except (Exception, SystemExit) as error:
            send(out, describe(error))


if __name__ == "__main__":
    main()
