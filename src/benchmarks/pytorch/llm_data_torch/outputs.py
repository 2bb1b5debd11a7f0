"""Runs a batch, and catches what the model gives for each position."""

from __future__ import annotations

import dataclasses
import random
import sys
from typing import Any

import torch
from llm_data_bridge.frames import Refusal

from .batch import Batch
from .calling import first_tensor, logits_of, part
from .trainee import Trainee
from .watching import hooked

# With these, a model may compute its loss without ever holding the logits.
FUSING = ("labels", "shift_labels", "fused_lm_head", "skip_logits")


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


def seed_everything() -> None:
    """Dropout then drops the same values in each run."""
    random.seed(0)
    torch.manual_seed(0)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(0)


@dataclasses.dataclass
class Outputs:
    shape: tuple[int, int]
    loss: torch.Tensor | None = None
    is_step: bool = False
    # As the model gave them, because only those are in the graph of the loss.
    logits: torch.Tensor | None = None
    # The last that any layer gave for each position, as it gave them.
    states: torch.Tensor | None = None
    call: tuple[Any, dict[str, Any]] | None = None
    auxiliary: torch.Tensor | None = None

    @property
    def by_position(self) -> torch.Tensor:
        values = line_up_logits(self.logits, *self.shape)
        values = line_up(self.states, *self.shape) if values is None else values
        if values is None:
            raise Refusal("positions", str(list(self.shape)))
        return values

    @property
    def scores_rows(self) -> bool:
        """As a reward model or a classifier does."""
        return self.logits is not None and self.logits.dim() == 2 and len(self.logits) == self.shape[0]


def run(trainee: Trainee, batch: Batch, shape: tuple[int, int], needs_logits: bool = False) -> Outputs:
    seen = Outputs(shape)

    def see(module: torch.nn.Module, args: Any, kwargs: dict[str, Any], output: Any) -> None:
        # A second call is that of a reference model, or for metrics.
        if seen.call is not None:
            return
        if module is trainee.module:
            seen.call, seen.logits, seen.auxiliary = (args, kwargs), logits_of(output), part(output, "aux_loss")
            if needs_logits and seen.logits is None:
                # Here, where the user's autocast holds.
                seed_everything()
                with torch.no_grad():
                    seen.logits = logits_of(module(*args, **{key: kwargs[key] for key in kwargs if key not in FUSING}))
        elif line_up(states := first_tensor(output), *shape) is not None:
            is_head = isinstance(module, torch.nn.Linear) and module.out_features >= trainee.ids_below()
            seen.states, seen.logits = states, output if is_head else None

    seed_everything()
    with hooked(trainee.module.modules(), see):
        seen.loss, seen.is_step = trainee.run_to_loss(batch.copy())
    if needs_logits and seen.logits is None and seen.call is None:
        seen.logits = logits_by_head(trainee, seen)
    return seen


def refuse_rearranged(seen: Outputs, ids: torch.Tensor) -> None:
    """Positions can be judged only if the model got them where the batch has them."""
    args, kwargs = seen.call or ((), {})
    fed = kwargs.get("input_ids", args[0] if args else None)
    if not isinstance(fed, torch.Tensor) or fed.is_floating_point():
        return
    if not any(torch.equal(fed.long().to(ids.device), each) for each in as_fed(ids)):
        raise Refusal("rearranged", f"{list(fed.shape)}, from a batch of {list(ids.shape)}")


def as_fed(ids: torch.Tensor) -> list[torch.Tensor]:
    return [form for part in (ids, ids[:, :-1]) for form in (part, part.t(), part.flatten())]


def logits_by_head(trainee: Trainee, seen: Outputs) -> torch.Tensor | None:
    """For a loss that takes the last states and the head's weights, and never calls the module."""
    head = trainee.head
    if (
        head is None
        or seen.states is None
        or trainee.setting("final_logit_softcapping", "logit_scale", "logits_scaling")
    ):
        return None
    with torch.no_grad():
        return first_tensor(head(seen.states.to(head.weight.dtype)))
