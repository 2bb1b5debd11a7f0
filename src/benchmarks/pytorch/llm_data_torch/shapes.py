"""Matches a model's tensors to the rows and positions of a batch."""

from __future__ import annotations

import torch


def line_up(values: torch.Tensor | None, rows: int, length: int) -> torch.Tensor | None:
    """As [row, position, value]. The last position may be missing, since a loop may feed `ids[:, :-1]`."""
    if values is None or not values.is_floating_point():
        return None
    for width in (length, length - 1):
        if values.dim() == 2 and len(values) == rows * width and width > 1:
            return values.view(rows, width, -1)
        for order in ((0, 1, 2), (1, 0, 2)) if values.dim() == 3 else ():
            if values.permute(order).shape[:2] == (rows, width):
                return values.permute(order)
    return None


def line_up_logits(logits: torch.Tensor | None, rows: int, length: int) -> torch.Tensor | None:
    """Also logits that are transposed for the loss, or that follow those of a learnt prompt."""
    found = line_up(logits, rows, length)
    if found is not None or logits is None or logits.dim() != 3 or len(logits) != rows:
        return found
    if logits.shape[2] in (length, length - 1):
        return logits.transpose(1, 2)
    return logits[:, -length:] if logits.shape[1] > length else None


def as_fed(ids: torch.Tensor) -> list[torch.Tensor]:
    return [form for part in (ids, ids[:, :-1]) for form in (part, part.t(), part.flatten())]
