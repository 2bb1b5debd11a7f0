"""Runs a user's loader, and streams what it yields."""

from __future__ import annotations

import base64
import contextlib
import inspect
import itertools
import json
import pickle
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any, BinaryIO

from .frames import Frame, Refusal, fold, named, send
from .targets import find_target

# Seldom, so that Node stays idle while a loader is timed.
REPORT_SECONDS = 1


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
