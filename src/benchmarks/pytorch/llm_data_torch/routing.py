"""Holds a mixture of experts to the choices of an earlier run.

A changed token goes to other experts. Their matrices then have other sizes and round otherwise, an expert may be full,
and dropout draws other numbers. All that moves tokens which do not attend to it.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch

from .watching import replaced

# Each with the place of its argument `dim`, after the scores, and the default.
CHOOSERS = {"topk": (1, -1), "max": (0, None), "argmax": (0, None), "sort": (0, -1), "argsort": (0, -1)}


class Routing:
    def __init__(self) -> None:
        self.choices: list[torch.Tensor] = []

    def recorded(self) -> contextlib.AbstractContextManager[None]:
        def record(chosen: torch.Tensor) -> torch.Tensor:
            self.choices.append(chosen.clone())
            return chosen

        return choosing(record)

    def replayed(self) -> contextlib.AbstractContextManager[None]:
        earlier = iter(self.choices)

        def replay(chosen: torch.Tensor) -> torch.Tensor:
            before = next(earlier, chosen)
            return before.clone() if before.shape == chosen.shape else chosen

        return choosing(replay)


@contextlib.contextmanager
def choosing(decide: Callable[[torch.Tensor], torch.Tensor]) -> Iterator[None]:
    """`decide` gets the indices of each choice among scores, and gives those to go on with."""

    def wrap(name: str, original: Any) -> Any:
        place, default = CHOOSERS[name]

        def choose(*args: Any, **kwargs: Any) -> Any:
            result = original(*args, **kwargs)
            scores = args[0] if args else kwargs["input"]
            dim = kwargs.get("dim", args[place + 1] if len(args) > place + 1 else default)
            if not isinstance(dim, int) or not scores.is_floating_point() or scores.dim() < 2:
                return result
            if isinstance(result, torch.Tensor):
                return decide(result)
            chosen = decide(result.indices)
            if chosen is result.indices:
                return result
            kept = chosen if chosen.dim() == scores.dim() else chosen.unsqueeze(dim)
            return type(result)((scores.gather(dim, kept).view(chosen.shape), chosen))

        return choose

    with contextlib.ExitStack() as stack:
        for holder in (torch, torch.Tensor):
            for name in CHOOSERS:
                stack.enter_context(replaced(holder, name, functools.partial(wrap, name)))
        yield
