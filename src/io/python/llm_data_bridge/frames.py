"""What crosses between Node and Python.

A frame is the sizes of a header and of a body as two little-endian u64, the header as JSON, and the body, which holds
the header's tensors back to back. torch and NumPy are recognised by what their objects can do.
"""

from __future__ import annotations

import array
import contextlib
import ctypes
import dataclasses
import json
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any, BinaryIO

SENT_AS_IS = {"bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"}


class Refusal(Exception):
    """The user's function is not what was asked for. Node has the words for each kind."""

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


def receive(source: BinaryIO, to_tensor: Callable[[str, list[int], bytearray], Any]) -> dict[str, Any]:
    """The header of the next frame, with its tensors in their places."""
    sizes = source.read(16)
    if len(sizes) < 16:
        raise Hangup
    header: dict[str, Any] = json.loads(source.read(struct.unpack("<QQ", sizes)[0]))
    for tensor in header.pop("tensors"):
        steps = ["value", *tensor["path"]]
        holder = header
        for step in steps[:-1]:
            holder = holder[step]
        holder[steps[-1]] = to_tensor(tensor["dtype"], tensor["shape"], bytearray(source.read(tensor["bytes"])))
    return header
