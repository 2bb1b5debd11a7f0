"""Ways to look into a run of the user's code without editing it."""

from __future__ import annotations

import collections
import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch

# A product that was seen counts for more than one that was imitated.
SEEN_WEIGHT = 10


@contextlib.contextmanager
def replaced(holder: Any, name: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    original = getattr(holder, name)
    setattr(holder, name, wrap(original))
    try:
        yield
    finally:
        setattr(holder, name, original)


@contextlib.contextmanager
def hooked(modules: Iterable[torch.nn.Module], hook: Callable[..., None]) -> Iterator[None]:
    """Calls `hook(module, args, kwargs, output)` after each of them. Compiled code is run as it was written."""
    with contextlib.ExitStack() as stack:
        if "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance"):
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        for module in modules:
            if not isinstance(module, torch.jit.ScriptModule):
                stack.callback(module.register_forward_hook(hook, with_kwargs=True).remove)
        yield


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


class Arithmetic:
    """Where the matrix products of a run took place, and in which type. Under autocast that is not the weights'."""

    def __init__(self, module: torch.nn.Module) -> None:
        self.module = module
        self.seen: collections.Counter[tuple[str, torch.dtype]] = collections.Counter()

    @contextlib.contextmanager
    def watch(self) -> Iterator[None]:
        def wrap(linear: Any) -> Any:
            return lambda *args, **kwargs: self.count(linear(*args, **kwargs), SEEN_WEIGHT)

        with hooked(self.module.modules(), self.see), replaced(torch.nn.functional, "linear", wrap):
            yield

    def see(self, module: torch.nn.Module, *_: Any) -> None:
        """A layer may multiply in any way, so a small product is made as it would make it."""
        matrix = next((each for each in module.parameters(recurse=False) if each.dim() > 1), None)
        if matrix is not None and matrix.is_floating_point() and matrix.element_size() > 1 and not matrix.is_meta:
            self.count(matrix.new_ones(1, 1) @ matrix.new_ones(1, 1), 1)

    def count(self, product: torch.Tensor, weight: int) -> torch.Tensor:
        self.seen[product.device.type, product.dtype] += weight
        return product

    def describe(self) -> dict[str, str]:
        stored: collections.Counter[tuple[str, torch.dtype]] = collections.Counter()
        for each in self.module.parameters():
            stored[each.device.type, each.dtype] += each.numel()
        weights = stored.most_common(1)[0][0] if stored else ("cpu", torch.float32)
        device, dtype = self.seen.most_common(1)[0][0] if self.seen else weights
        is_tf32 = device == "cuda" and dtype == torch.float32 and allows_tf32()
        return {"device": device, "precision": "tf32" if is_tf32 else name_of(dtype), "weights": name_of(weights[1])}


def allows_tf32() -> bool:
    matmul = torch.backends.cuda.matmul
    # From torch 2.9 on, the older flag raises once the newer one has been set.
    return bool(matmul.fp32_precision == "tf32" if hasattr(matmul, "fp32_precision") else matmul.allow_tf32)
