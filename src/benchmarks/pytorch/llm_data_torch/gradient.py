"""Reads from a loss's gradient what each position is trained to predict.

For a cross-entropy, the gradient at a position's logits is `weight * (softmax - onehot(target))`. The loss's value
tells far less: with random weights it is near log(vocabulary), whatever the targets.
"""

from __future__ import annotations

import torch

UNTRAINED = -1
# The model is so sure of a token that rounding or label smoothing hides the target.
UNCLEAR = -2


def read_positions(logits: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
    """For each position: the target, its weight, and the softmax's weight, which label smoothing leaves greater."""
    chances, gradient = logits.float().softmax(-1), gradient.float()
    lowest, targets = gradient.min(-1)
    is_clear = (lowest < 0) & (-lowest >= 0.3 * gradient.clamp(min=0).sum(-1))
    sureness = chances.amax(-1)
    is_unclear = (sureness > 0.999) | (~is_clear & (sureness > 0.5) & (lowest != 0))

    # A line through the gradient against the chances, for all tokens but the target.
    others = torch.ones_like(chances).scatter(-1, targets[:, None], 0)
    mean_chance, mean_gradient = ((each * others).sum(-1) / others.sum(-1) for each in (chances, gradient))
    spread = (chances - mean_chance[:, None]) * others
    slope = ((spread * gradient).sum(-1) / spread.square().sum(-1)).nan_to_num(0, 0, 0)
    weight = mean_gradient + slope * (chances.gather(-1, targets[:, None])[:, 0] - mean_chance) - lowest

    targets = targets.masked_fill(~is_clear, UNTRAINED).masked_fill(is_unclear, UNCLEAR)
    return torch.stack([each.cpu().double() for each in (targets, weight, slope)])


def read_through_head(
    logits: torch.Tensor, gradient: torch.Tensor, head: torch.Tensor, expected: torch.Tensor
) -> torch.Tensor:
    """The targets of a fused loss. At the last states the gradient points along `softmax @ head - head[target]`."""
    chances, gradient = logits.float().softmax(-1), gradient.float()
    mean, direction = chances @ head, torch.nn.functional.normalize(gradient, eps=1e-30)
    along = (direction * mean).sum(-1, keepdim=True) - direction @ head.t()
    cosines = along / torch.cdist(mean, head).clamp(min=1e-12)
    best, targets = cosines.max(-1)
    # Tokens that were never trained can have nearly the same weights.
    fits = (expected >= 0) & (cosines.gather(-1, expected.clamp(0, len(head) - 1)[:, None])[:, 0] > best - 1e-3)
    targets = targets.where(~fits, expected).masked_fill(best < 0.99, UNCLEAR).masked_fill(~gradient.any(-1), UNTRAINED)
    return targets.masked_fill(chances.amax(-1) > 0.9, UNCLEAR).cpu().double()[None]
