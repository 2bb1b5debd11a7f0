"""Takes a loss apart: its value, the cross-entropies that it may be, and what its gradient trains."""

from __future__ import annotations

from typing import Any

import torch

from .gradient import read_positions, read_through_head
from .outputs import Outputs, line_up_logits
from .trainee import Trainee

# Positions at a time, since all their logits are needed in float32.
CHUNK = 128


def gradient_at(loss: torch.Tensor, values: torch.Tensor | None, shape: tuple[int, int]) -> torch.Tensor | None:
    if values is None or not (loss.requires_grad and values.requires_grad and loss.isfinite()):
        return None
    (gradient,) = torch.autograd.grad(loss, values, allow_unused=True, retain_graph=True)
    return line_up_logits(None if gradient is None else gradient.contiguous(), *shape)


def read_loss(trainee: Trainee, seen: Outputs, targets: torch.Tensor) -> dict[str, Any] | None:
    """`targets` has the expected matrix, and then those of the usual mistakes."""
    logits = line_up_logits(seen.logits, *seen.shape)
    if seen.loss is None or logits is None:
        return None
    # Near 1 at each position, where float16 does not underflow.
    scale = float(targets[0].ge(0).sum()) / max(abs(seen.loss.item()), 1e-3)
    gradient = gradient_at(seen.loss * scale, seen.logits, seen.shape)
    is_direct, head = gradient is not None, None
    if not is_direct:
        gradient = gradient_at(seen.loss * scale, seen.states, seen.shape)
    if gradient is not None and gradient.shape != logits.shape:
        head = getattr(trainee.head, "weight", None)
        if head is not None and (*logits.shape[:2], *head.shape) == (
            *gradient.shape[:2],
            logits.shape[2],
            gradient.shape[2],
        ):
            head = head.detach().float().to(logits.device)
        else:
            gradient = None

    sums, read = torch.zeros(len(targets), dtype=torch.float64), []
    targets = targets[..., : logits.shape[1]].long().to(logits.device)
    for row, values in enumerate(logits.detach()):
        for start in range(0, len(values), CHUNK):
            span = slice(start, start + CHUNK)
            wanted = targets[:, row, span].t()
            picked = values[span].float().log_softmax(-1).gather(-1, wanted.clamp(0, values.shape[-1] - 1))
            sums -= picked.masked_fill(wanted < 0, 0).cpu().double().sum(0)
            if gradient is not None:
                pair = values[span], gradient[row, span].to(logits.device)
                read.append(read_positions(*pair) if head is None else read_through_head(*pair, head, wanted[:, 0]))

    coefficient = trainee.setting("router_aux_loss_coef") or 0
    found: dict[str, Any] = {
        "loss": seen.loss.item(),
        "isStep": seen.is_step,
        "auxiliary": seen.auxiliary.item() * coefficient if isinstance(seen.auxiliary, torch.Tensor) else 0,
        "sums": sums.tolist(),
    }
    if read:
        matrices = torch.cat(read, 1).view(-1, *logits.shape[:2])
        found["trained"] = matrices[0]
        if is_direct:
            found["weighing"] = {"weights": matrices[1] / scale, "slopes": matrices[2] / scale}
    return found
