"""The calls that Node makes of a user's PyTorch model. protocol.ts has their types."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

import torch

from .probes import Probes
from .timing import Timer
from .trainee import Trainee


def to_tensor(dtype: str, shape: list[int], data: bytearray) -> torch.Tensor:
    """16-bit floats cross as float32, and unsigned integers become a type that torch can compute with."""
    kind = getattr(torch, dtype)
    sent = torch.float32 if dtype in ("float16", "bfloat16") else kind
    values = torch.frombuffer(data, dtype=sent) if data else torch.empty(0)
    return values.to(torch.int64 if dtype in ("uint16", "uint32", "uint64") else kind).reshape(shape)


class Served:
    def __init__(self, target: Any, request: dict[str, Any]) -> None:
        with contextlib.suppress(OSError):
            # When memory runs out, Linux is to end this process and not the tests.
            Path("/proc/self/oom_score_adj").write_text("1000")
        self.trainee = Trainee(target, request["args"], request["device"], request["names"])
        timer, probes = Timer(self.trainee), Probes(self.trainee)
        self.describe = self.trainee.describe
        self.prepare, self.steps, self.peak = timer.prepare, timer.steps, timer.peak
        self.hold, self.compare, self.loss = probes.hold, probes.compare, probes.loss
