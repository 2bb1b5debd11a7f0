"""The user's module on its device, with the way that a batch goes through it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from llm_data_bridge.frames import Refusal

from .anatomy import config_of, has_encoder, head_of, tables_of
from .batch import Batch
from .calling import ModuleCall, logits_of, loss_of, meanings_of, required, unwrapped
from .devices import choose_device, devices_of, hardware_of
from .returned import by_name, is_trainer, own_method, own_optimizer
from .watching import replaced

KEYS = ("model", "loss", "step", "optimizer", "batch")
# Ids that nearly any vocabulary has.
FEW_IDS = 100


class Backward(BaseException):
    """Ends a step where it calls `backward`."""


class Trainee:
    def __init__(self, target: Any, args: dict[str, Any], asked: str, names: dict[str, list[str]]) -> None:
        device = choose_device(asked)
        is_made = isinstance(target, torch.nn.Module) or not callable(target)
        if not is_made and "device" in inspect.signature(target).parameters:
            args = {"device": str(device), **args}
        # A model with random weights is then the same one in each process.
        torch.manual_seed(0)
        made = target if is_made else target(**args)
        parts = by_name(made)
        if not isinstance(parts.get("model"), torch.nn.Module) or not set(parts) <= set(KEYS):
            raise Refusal("model", f"{type(made).__name__} of {', '.join(map(str, parts)) or 'nothing'}")

        self.module: torch.nn.Module = parts["model"]
        self.names = names
        self.config = config_of(self.module)
        self.head = head_of(self.module)
        # The module, its head, and whatever lies around that: those that may give logits.
        self.outer = {self.module, *(each for each in self.module.modules() if self.head in set(each.modules()))}
        self.function = parts.get("step") or parts.get("loss") or own_method(unwrapped(self.module))
        self.meanings = [] if self.function is None else meanings_of(self.function)
        if type(self.function).__module__.startswith("torch.nn.") or self.function is torch.nn.functional.cross_entropy:
            raise Refusal("criterion", "")
        if self.function is not None and "unknown" in self.meanings:
            raise Refusal("parameters", ", ".join(required(self.function)))
        self.given_optimizer = parts.get("optimizer") or own_optimizer(self.module)
        self.make_batch = parts.get("batch")
        self.call = ModuleCall(self.module, names)
        # Trainer and TRL turn the cache off. With it, transformers takes no notice of packed documents.
        self.has_cache = self.function is None and self.setting("use_cache") is True
        self.uses_cache = False

        held = devices_of(self.module)[0]
        is_placed = held.type != "cpu" or is_trainer(made.get("model") if isinstance(made, Mapping) else made)
        fits = held.type == device.type and device.index in (None, held.index)
        if not (fits or (asked == "auto" and is_placed)):
            self.module.to(device)
        self.devices = devices_of(self.module)
        self.can_train = any(each.requires_grad for each in self.module.parameters())
        self.module.train()

    def setting(self, *names: str) -> Any:
        configs = (getattr(self.config, "text_config", None), self.config)
        found = (getattr(config, name, None) for config in configs for name in names)
        return next((each for each in found if each is not None), None)

    def ids_below(self) -> int:
        """Without a config, the shortest table that may be the vocabulary: another may hold positions."""
        tables = [each.num_embeddings for each in tables_of(self.module)]
        return int(self.setting("vocab_size") or min((rows for rows in tables if rows > 2), default=FEW_IDS))

    def placeholders(self) -> list[int]:
        """Ids that stand for a picture or a sound, of which a batch must keep the number."""
        names = (
            f"{kind}_token_{end}" for kind in ("image", "video", "audio", "vision_start") for end in ("id", "index")
        )
        return sorted({found for name in names if isinstance(found := self.setting(name), int)})

    def describe(self) -> dict[str, Any]:
        return {
            "device": self.devices[0].type,
            "hardware": hardware_of(self.devices[0]),
            "version": str(torch.__version__),
            "positions": self.setting("max_position_embeddings", "n_positions", "block_size"),
            "placeholders": self.placeholders(),
            "attention": self.setting("_attn_implementation"),
            "hasEncoder": self.setting("is_encoder_decoder") is True or has_encoder(self.module),
            "hasCache": self.has_cache,
            "hasFunction": self.function is not None,
        }

    @property
    def optimizer(self) -> Any:
        if self.given_optimizer is None:
            trained = [each for each in self.module.parameters() if each.requires_grad]
            self.given_optimizer = torch.optim.AdamW(trained, lr=1e-5)
        return self.given_optimizer

    def run(self, batch: Batch) -> Any:
        """The user's loss or step, or else the module itself."""
        if self.function is None:
            return self.call(batch, **({"use_cache": self.uses_cache} if self.has_cache else {}))
        values: dict[str, Callable[[], Any]] = {
            "model": lambda: self.module,
            "batch": batch.as_given,
            "ids": lambda: batch.ids,
            "output": lambda: self.call(batch),
            "logits": lambda: logits_of(self.call(batch)),
            "labels": lambda: batch.fields[batch.roles.get("labels", "labels")],
            "optimizer": lambda: self.optimizer,
            "index": lambda: 0,
        }
        return self.function(*(values[meaning]() for meaning in self.meanings))

    def run_to_loss(self, batch: Batch, to_the_end: bool = False) -> tuple[torch.Tensor | None, bool]:
        """The loss, and whether the function is a whole step. `backward` does nothing, so no weight changes.

        A step ends at its first `backward` or, `to_the_end`, goes on to those of later chunks.
        """
        losses: list[torch.Tensor] = []

        def backward(tensors: Any, *_: Any, **__: Any) -> None:
            loss = tensors if isinstance(tensors, torch.Tensor) else tensors[0]
            if loss.numel() == 1 or not losses:
                losses.append(loss.mean())
            if not to_the_end:
                raise Backward

        with replaced(torch.autograd, "backward", lambda _: backward):
            try:
                output = self.run(batch)
            except (Backward, Exception):
                # What follows may well fail for want of gradients.
                if not losses:
                    raise
        return (torch.stack(losses).sum(), True) if losses else (loss_of(output), False)
