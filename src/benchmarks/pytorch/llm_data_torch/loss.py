"""Takes a loss apart: its value, the cross-entropies that it may be, and what its gradient trains."""

from __future__ import annotations

from typing import Any

import torch

from .anatomy import head_weight
from .gradient import read_positions, read_through_head
from .outputs import Outputs
from .shapes import line_up_logits
from .trainee import Trainee

# Positions at a time, since all their logits are needed in float32.
CHUNK = 128


def gradient_at(loss: torch.Tensor, values: torch.Tensor | None, shape: tuple[int, int]) -> torch.Tensor | None:
    if values is None or not (loss.requires_grad and values.requires_grad and loss.isfinite()):
        return None
    try:
        (gradient,) = torch.autograd.grad(loss, values, allow_unused=True, retain_graph=True)
    except RuntimeError as error:
        # Reentrant checkpointing allows only a whole backward pass.
        if "use_reentrant" not in str(error):
            raise
        return None
    return line_up_logits(None if gradient is None else gradient.contiguous(), *shape)


def reaches_weights(loss: torch.Tensor, module: torch.nn.Module) -> bool:
    weights, seen = {id(each) for each in module.parameters()}, set()
    nodes: list[Any] = [loss.grad_fn]
    while nodes:
        node = nodes.pop()
        if id(getattr(node, "variable", None)) in weights:
            return True
        if node is not None and node not in seen:
            seen.add(node)
            nodes += (earlier for earlier, _ in node.next_functions)
    return False


def read_loss(trainee: Trainee, seen: Outputs, targets: torch.Tensor) -> dict[str, Any] | None:
    """`targets` has the expected matrix, and then those of the usual mistakes."""
    logits = line_up_logits(seen.logits, *seen.shape)
    if seen.loss is None or logits is None:
        return None
    # Near 1 at each position, where float16 does not underflow.
    scale = float(targets[0].ge(0).sum()) / max(abs(seen.loss.item()), 1e-3)
    gradient = gradient_at(seen.loss * scale, seen.logits, seen.shape)
    is_direct, head = gradient is not None and seen.are_final, None
    if gradient is None:
        gradient = gradient_at(seen.loss * scale, seen.states, seen.shape)
    if gradient is not None and gradient.shape != logits.shape:
        head = head_weight(trainee.module, trainee.head, gradient.shape[-1])
        fits = head is not None and (*gradient.shape[:2], len(head)) == logits.shape
        gradient, head = (gradient, head.float().to(logits.device)) if head is not None and fits else (None, None)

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
        "isCutOff": trainee.can_train and not reaches_weights(seen.loss, trainee.module),
        "hasFinalLogits": seen.are_final,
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
