"""Chooses the device, waits for it, and measures its memory."""

from __future__ import annotations

import contextlib
import re
from pathlib import Path

import torch
from llm_data_bridge.frames import Refusal

ACCELERATORS = ("cuda", "xpu", "mps")


def count_of(kind: str) -> int:
    backend = getattr(torch.backends if kind == "mps" else torch, kind, None)
    if backend is None or not backend.is_available():
        return 0
    return 1 if kind == "mps" else int(backend.device_count())


def choose_device(asked: str) -> torch.device:
    if asked == "auto":
        return torch.device(next((kind for kind in ACCELERATORS if count_of(kind) > 0), "cpu"))
    device = torch.device(asked)
    count = 1 if device.type == "cpu" else count_of(device.type)
    if (device.index or 0) >= count:
        build = ", which was built without CUDA," if device.type == "cuda" and not torch.version.cuda else ""
        raise Refusal("device", f"torch {torch.__version__}{build} finds {count or 'none'}")
    if device.index is not None and device.type != "mps":
        getattr(torch, device.type).set_device(device)
    return device


def devices_of(module: torch.nn.Module) -> list[torch.device]:
    """Those that hold its weights. The CPU counts only if there is no other."""
    found = {parameter.device for parameter in module.parameters()}
    return sorted((each for each in found if each.type in ACCELERATORS), key=str) or [torch.device("cpu")]


def hardware_of(device: torch.device) -> str | None:
    return str(getattr(torch, device.type).get_device_name(device)) if device.type in ("cuda", "xpu") else None


def synchronize(devices: list[torch.device]) -> None:
    for device in devices:
        if device.type == "mps":
            torch.mps.synchronize()
        elif device.type != "cpu":
            getattr(torch, device.type).synchronize(device)


def reset_peak(devices: list[torch.device]) -> None:
    for device in devices:
        if device.type == "cpu":
            with contextlib.suppress(OSError):
                Path("/proc/self/clear_refs").write_text("5")
        elif device.type != "mps":
            getattr(torch, device.type).empty_cache()
            getattr(torch, device.type).reset_peak_memory_stats(device)


def peak_bytes(devices: list[torch.device]) -> int | None:
    """Of the fullest device. For the CPU that is the whole process, and known only on Linux."""
    kind = devices[0].type
    if kind == "cpu":
        with contextlib.suppress(OSError):
            found = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
            return int(found[1]) * 1024 if found else None
    if kind in ("cpu", "mps"):
        return None
    return max(int(getattr(torch, kind).max_memory_allocated(device)) for device in devices)
