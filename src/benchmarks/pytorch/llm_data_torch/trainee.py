"""What the user's function returned: a module, and perhaps how it is trained."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from llm_data_bridge.frames import Refusal

from .batch import Batch
from .calling import ModuleCall, logits_of, loss_of, meanings_of, required, unwrapped
from .devices import choose_device, devices_of, hardware_of
from .watching import replaced

KEYS = ("model", "loss", "step", "optimizer", "batch")
METHODS = ("training_step", "step", "loss")
# Ids that nearly any vocabulary has.
FEW_IDS = 100


class Backward(BaseException):
    """Ends a step where it calls `backward`, before any weight has changed."""

    def __init__(self, loss: torch.Tensor) -> None:
        self.loss = loss


def stop_at_backward(tensors: Any, *_: Any, **__: Any) -> None:
    raise Backward(tensors if isinstance(tensors, torch.Tensor) else tensors[0])


def is_trainer(value: Any) -> bool:
    return hasattr(value, "compute_loss") and hasattr(value, "accelerator")


def by_name(made: Any) -> dict[str, Any]:
    if is_trainer(made):
        return from_trainer(made)
    if isinstance(made, Mapping):
        return {**made, **(from_trainer(made["model"]) if is_trainer(made.get("model")) else {})}
    parts: dict[str, Any] = {}
    for each in made if isinstance(made, (tuple, list)) else [made]:
        if isinstance(each, torch.nn.Module) and "model" not in parts:
            parts["model"] = each
        elif hasattr(each, "param_groups"):
            parts["optimizer"] = each
        elif callable(each) and "loss" not in parts and not hasattr(each, "decode"):
            parts["loss"] = each
        else:
            raise Refusal("model", type(each).__name__)
    return parts


def from_trainer(trainer: Any) -> dict[str, Any]:
    """The set-up that a Trainer of transformers leaves until `train()`."""
    args, model = trainer.args, trainer.model
    # transformers has had both names.
    for name in ("activation_checkpointing", "gradient_checkpointing"):
        if getattr(args, name, False) and hasattr(model, f"{name}_enable"):
            settings = dict(getattr(args, f"{name}_kwargs", None) or {})
            own = {key: settings.pop(key) for key in ("every_n_layers", "offload") if key in settings}
            getattr(model, f"{name}_enable")(settings or None, **own)
            break
    trainer.current_gradient_accumulation_steps = 1

    def step(batch: Any) -> None:
        with trainer.accelerator.autocast():
            loss = trainer.compute_loss(model, batch)
        loss.backward()
        if args.max_grad_norm:
            torch.nn.utils.clip_grad_norm_(model.parameters(), args.max_grad_norm)
        optimizer = trainer.optimizer or trainer.create_optimizer()
        optimizer.step()
        optimizer.zero_grad()

    return {"model": model, "step": step}


def own_method(module: Any) -> Callable[..., Any] | None:
    """Such as Lightning's `training_step(batch, batch_idx)`."""
    methods = (getattr(module, name, None) for name in METHODS)
    takes_batch = (["batch"], ["batch", "index"])
    return next((each for each in methods if inspect.ismethod(each) and meanings_of(each) in takes_batch), None)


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
        self.config = getattr(unwrapped(self.module), "config", None)
        self.function = parts.get("step") or parts.get("loss") or own_method(unwrapped(self.module))
        self.meanings = [] if self.function is None else meanings_of(self.function)
        if self.function is not None and "unknown" in self.meanings:
            raise Refusal("parameters", ", ".join(required(self.function)))
        self.given_optimizer = parts.get("optimizer")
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
        self.module.train()

    def setting(self, *names: str) -> Any:
        configs = (getattr(self.config, "text_config", None), self.config)
        found = (getattr(config, name, None) for config in configs for name in names)
        return next((each for each in found if each is not None), None)

    def ids_below(self) -> int:
        """Without a config, the shortest table that may be the vocabulary: another may hold positions."""
        tables = [each.num_embeddings for each in self.module.modules() if isinstance(each, torch.nn.Embedding)]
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
            "hasEncoder": self.setting("is_encoder_decoder") is True,
            "hasCache": self.has_cache,
            "hasFunction": self.function is not None,
        }

    @property
    def head(self) -> Any:
        """The layer that makes logits of the last states, where its name is known."""
        inner = unwrapped(self.module)
        return (
            inner.get_output_embeddings()
            if hasattr(inner, "get_output_embeddings")
            else getattr(inner, "lm_head", None)
        )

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
            "output": lambda: self.call(batch),
            "logits": lambda: logits_of(self.call(batch)),
            "labels": lambda: batch.fields[batch.roles.get("labels", "labels")],
            "optimizer": lambda: self.optimizer,
            "index": lambda: 0,
        }
        return self.function(*(values[meaning]() for meaning in self.meanings))

    def run_to_loss(self, batch: Batch) -> tuple[torch.Tensor | None, bool]:
        """The loss, and whether the function is a whole step, which went on to call `backward`."""
        with replaced(torch.autograd, "backward", lambda _: stop_at_backward):
            try:
                return loss_of(self.run(batch)), False
            except Backward as stopped:
                return stopped.loss.mean(), True
