"""Measures how far outputs move when inputs change. Node chooses the changes, and judges."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from typing import Any

import torch
from llm_data_bridge.frames import Refusal

from .batch import Batch
from .loss import read_loss
from .outputs import Outputs
from .routing import Routing
from .shapes import as_fed
from .trainee import Trainee
from .watching import Arithmetic, replaced

# Of each position's logits. All would take gigabytes, and a change moves them all.
MOST_WATCHED = 2048


def watched(seen: Outputs) -> torch.Tensor:
    values = seen.by_position
    some = values[..., :: math.ceil(values.shape[-1] / MOST_WATCHED)].float()
    # Some models rule tokens out with a huge negative logit.
    return some.masked_fill(some < -5000, 0)


def wake(module: torch.nn.Module) -> None:
    """Weights that start at zero, as LoRA's and some output layers' do, would hide all that flows through them."""
    with torch.no_grad():
        for each in module.parameters():
            if each.requires_grad and each.is_floating_point() and not each.any():
                each.normal_(std=0.02)


class Probes:
    def __init__(self, trainee: Trainee) -> None:
        self.trainee = trainee

    def hold(self, batch: Any, shape: list[int], evaluates: bool, uses_cache: bool) -> dict[str, Any]:
        """Runs a batch as it is, for others to be compared with."""
        trainee = self.trainee
        wake(trainee.module)
        trainee.module.train(not evaluates)
        trainee.uses_cache = uses_cache
        self.batch, self.shape = Batch(**batch).on(trainee.devices[0]), (shape[0], shape[1])
        self.routing, arithmetic = Routing(), Arithmetic(trainee.module)
        with torch.no_grad(), self.routing.recorded(), arithmetic.watch():
            seen = Outputs(trainee, self.batch, self.shape)
        seen.refuse_rearranged(self.batch.ids)
        self.held = watched(seen)
        return {
            **arithmetic.describe(),
            "sizes": self.held.abs().amax(-1),
            "scoresRows": seen.scores_rows,
            "routes": bool(self.routing.choices),
        }

    def compare(self, fields: dict[str, Any], embeds_only: bool = False, rolls: Any = None) -> torch.Tensor:
        """The most that an output moves at each position. `rolls` says how far each row's tokens have moved left."""
        changed = dataclasses.replace(self.batch, fields={**self.batch.fields, **fields}).on(self.trainee.devices[0])
        with torch.no_grad():
            seen = self.run_embedded(changed.ids) if embeds_only else None
            with contextlib.nullcontext() if rolls else self.routing.replayed():
                values = watched(seen or Outputs(self.trainee, changed, self.shape))
        if rolls:
            values = torch.stack([row.roll(rolls[i], 0) for i, row in enumerate(values)])
        return (values - self.held).abs().amax(-1)

    def run_embedded(self, ids: torch.Tensor) -> Outputs | None:
        """Only the embedding gets the other ids, so a model that finds padding by its id still finds it."""
        swaps: list[torch.Tensor] = []

        def wrap(embed: Any) -> Any:
            def swap(input: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
                for i, before in enumerate(as_fed(self.batch.ids)):
                    if torch.equal(input.long().to(before.device), before):
                        swaps.append(input := as_fed(ids)[i].to(input.device))
                        break
                return embed(input, *args, **kwargs)

            return swap

        with replaced(torch.nn.functional, "embedding", wrap), self.routing.replayed():
            seen = Outputs(self.trainee, self.batch, self.shape)
        return seen if swaps else None

    def loss(self, targets: torch.Tensor) -> dict[str, Any] | None:
        seen = Outputs(self.trainee, self.batch, self.shape, for_loss=True)
        if seen.loss is None and self.trainee.function is not None:
            raise Refusal("loss", "")
        return read_loss(self.trainee, seen, targets)
