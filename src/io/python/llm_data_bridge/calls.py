"""Answers Node's calls, one at a time, from an object that wraps what the user's function returns."""

from __future__ import annotations

from types import ModuleType
from typing import Any, BinaryIO

from .frames import Frame, receive, send
from .targets import find_target


def serve(source: BinaryIO, out: BinaryIO, package: ModuleType, request: dict[str, Any]) -> None:
    """`package` has the class `Served`, whose methods are the calls, and `to_tensor`. The first call is `describe`."""
    served = package.Served(find_target(request), request)
    call: dict[str, Any] = {"name": "describe", "value": {}}
    while True:
        frame = Frame(getattr(served, call["name"])(**call["value"]), None)
        send(out, {"kind": "item", "value": frame.value, "tensors": frame.tensors}, frame.parts)
        call = receive(source, package.to_tensor)
