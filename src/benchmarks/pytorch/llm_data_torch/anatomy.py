"""Finds the parts of a module, whoever wrote it."""

from __future__ import annotations

from typing import Any

import torch


def config_of(module: torch.nn.Module) -> Any:
    return next((each.config for each in module.modules() if hasattr(each, "config")), None)


def tables_of(module: torch.nn.Module) -> list[torch.nn.Embedding]:
    return [each for each in module.modules() if isinstance(each, torch.nn.Embedding)]


def head_of(module: torch.nn.Module) -> Any:
    """The layer that makes logits of the last states: by its name, or as the first that is shaped like a table."""
    shapes = {table.weight.shape for table in tables_of(module) if table.num_embeddings != table.embedding_dim}
    layers: list[Any] = list(module.modules())
    found = [
        *(each.get_output_embeddings() for each in layers if hasattr(type(each), "get_output_embeddings")),
        *(getattr(each, "lm_head", None) for each in layers),
        *(each for each in layers if isinstance(each, torch.nn.Linear) and each.weight.shape in shapes),
    ]
    return next((each for each in found if isinstance(getattr(each, "weight", None), torch.Tensor)), None)


def head_weight(module: torch.nn.Module, head: Any, width: int) -> torch.Tensor | None:
    """Without a head, the longest table of that width, as tied weights would have it."""
    weights = [head.weight] if head else [each.weight for each in tables_of(module)]
    return max((each.detach() for each in weights if each.shape[-1] == width), key=len, default=None)


def has_encoder(module: torch.nn.Module) -> bool:
    """Some call their embedding and their head so, but those have no layers of their own."""

    def has_layers(half: Any) -> bool:
        return isinstance(half, torch.nn.Module) and next(half.children(), None) is not None

    return any(
        all(has_layers(getattr(each, half, None)) for half in ("encoder", "decoder")) for each in module.modules()
    )
