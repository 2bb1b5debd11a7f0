"""Hands a batch to a module or to a function by the names of their parameters, and takes apart what comes back."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch

from .batch import Batch

Parameter = inspect.Parameter
# What transformers calls each role, for a `forward` that takes any keywords.
USUAL = {"ids": "input_ids", "labels": "labels", "attentionMask": "attention_mask", "positions": "position_ids"}
MEANINGS = {
    "model": ("model", "module", "net"),
    "batch": ("batch", "inputs", "data"),
    "ids": ("x", "ids", "idx", "input_ids", "tokens"),
    "output": ("output", "outputs", "out"),
    "logits": ("logits", "pred", "preds", "predictions"),
    "labels": ("labels", "targets", "target", "y"),
    "optimizer": ("optimizer", "optim", "opt"),
    "index": ("batch_idx",),
}


def unwrapped(module: torch.nn.Module) -> Any:
    """Without the wrappers of torch.compile and DataParallel, whose signatures say nothing."""
    is_parallel = isinstance(module, (torch.nn.DataParallel, torch.nn.parallel.DistributedDataParallel))
    inner = getattr(module, "module" if is_parallel else "_orig_mod", None)
    return module if inner is None else unwrapped(inner)


def required(function: Callable[..., Any]) -> list[str]:
    positional = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
    return [each.name for each in parameters if each.default is Parameter.empty and each.kind in positional]


def meanings_of(function: Callable[..., Any]) -> list[str]:
    """What each parameter wants. Other names are the model and the batch, in that order; or before labels, logits."""
    known = [next((key for key, names in MEANINGS.items() if name in names), None) for name in required(function)]
    if known == [None, "labels"]:
        return ["logits", "labels"]
    takes_parts = "ids" in known or "labels" in known
    rest = [each for each in ("model", "batch") if each not in known and not takes_parts][-known.count(None) :]
    return [meaning or (rest.pop(0) if rest else "unknown") for meaning in known]


class ModuleCall:
    def __init__(self, module: torch.nn.Module, names: dict[str, list[str]]) -> None:
        self.module = module
        self.names = names
        parameters = inspect.signature(unwrapped(module).forward).parameters.values()
        self.takes_any = any(each.kind is Parameter.VAR_KEYWORD for each in parameters)
        variable = (Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL)
        self.parameters = [each.name for each in parameters if each.kind not in variable]

    def __call__(self, batch: Batch, **settings: Any) -> Any:
        if self.parameters[:1] == ["batch"]:
            return self.module(batch.as_given())
        fields = {**batch.fields, **settings}
        # Text beside the tensors, such as the name of a source, is not meant for the model.
        given = {
            name: value
            for name, value in fields.items()
            if name in self.parameters or (self.takes_any and not isinstance(value, (str, list)))
        }
        for role, usual in USUAL.items():
            own = batch.roles.get(role)
            # transformers takes shift_labels, and computes a loss only if it has labels too.
            if own is None or (own in self.parameters and own != "shift_labels"):
                continue
            name = next((each for each in [usual, *self.names[role]] if each in self.parameters), None)
            if name is None and role == "ids" and self.parameters:
                name = self.parameters[0]
            if own != "shift_labels":
                given.pop(own, None)
            if name or self.takes_any:
                given.setdefault(name or usual, fields[own])
        return self.module(**given)


def parts_of(output: Any) -> list[Any]:
    return list(output.values() if isinstance(output, Mapping) else output if isinstance(output, tuple) else [output])


def part(output: Any, name: str) -> Any:
    return output.get(name) if isinstance(output, Mapping) else getattr(output, name, None)


def first_tensor(output: Any) -> torch.Tensor | None:
    return next((each for each in parts_of(output) if isinstance(each, torch.Tensor) and each.dim() > 1), None)


def logits_of(output: Any) -> torch.Tensor | None:
    logits = first_tensor(output) if isinstance(output, torch.Tensor) or type(output) is tuple else None
    return first_tensor(part(output, "logits")) if logits is None else logits


def loss_of(output: Any) -> torch.Tensor | None:
    if isinstance(loss := part(output, "loss"), torch.Tensor):
        return loss.mean()
    parts = [] if isinstance(output, Mapping) else parts_of(output)
    return next((each for each in parts if isinstance(each, torch.Tensor) and each.dim() == 0), None)
