"""Takes apart what the user's function returned, into `model`, `loss`, `step`, `optimizer` and `batch`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from llm_data_bridge.frames import Refusal

from .calling import meanings_of, required

METHODS = ("training_step", "step", "loss")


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
        elif hasattr(each, "optimizer") and hasattr(each, "step"):
            # A scheduler changes no time and no target.
            continue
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
        _, count = trainer.get_batch_samples(iter([batch]), 1, args.device)
        with trainer.accelerator.autocast():
            loss = trainer.compute_loss(model, batch, num_items_in_batch=count)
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


def own_optimizer(module: Any) -> Any:
    """The first of Lightning's `configure_optimizers()`, in any of its forms."""
    configure = getattr(module, "configure_optimizers", None)
    found = configure() if configure and not required(configure) and hasattr(module, "training_step") else None
    while isinstance(found, (Mapping, list, tuple)):
        found = found["optimizer"] if isinstance(found, Mapping) else found[0]
    return found
