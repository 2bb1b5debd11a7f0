"""Runs a batch, and catches what the model gives for each position."""

from __future__ import annotations

import random
import sys
from typing import Any

import torch
from llm_data_bridge.frames import Refusal

from .anatomy import head_weight
from .batch import Batch
from .calling import first_tensor, logits_of, part
from .shapes import as_fed, line_up, line_up_logits
from .trainee import Trainee
from .watching import hooked

# With these, a model of transformers may compute its loss without ever holding the logits.
FUSING = ("labels", "shift_labels", "fused_lm_head", "skip_logits")


def seed_everything() -> None:
    """Dropout then drops the same values in each run."""
    random.seed(0)
    torch.manual_seed(0)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(0)


class Outputs:
    """One run. Tensors are kept as the model gave them, because only those are in the graph of the loss."""

    def __init__(self, trainee: Trainee, batch: Batch, shape: tuple[int, int], for_loss: bool = False) -> None:
        self.trainee, self.shape, self.for_loss = trainee, shape, for_loss
        self.greatest_id = int(batch.ids.max())
        self.logits: torch.Tensor | None = None
        # Whether a module returned them. The head's own may yet be capped or scaled.
        self.are_final = False
        # The last that a layer before the head gave for each position.
        self.states: torch.Tensor | None = None
        self.returned: Any = None
        self.fed: Any = None
        self.auxiliary: Any = None
        self.finished: set[torch.nn.Module] = set()

        seed_everything()
        with hooked(trainee.module.modules(), self.see):
            self.loss, self.is_step = trainee.run_to_loss(batch.copy(), to_the_end=for_loss)
        if for_loss and self.logits is None and self.states is not None:
            self.logits = self.logits_of_states(self.states.detach())

    def logits_of_states(self, states: torch.Tensor) -> torch.Tensor | None:
        head = self.trainee.head
        weight = head_weight(self.trainee.module, head, states.shape[-1])
        if weight is None:
            return None
        with torch.no_grad():
            states = states.to(weight)
            return first_tensor(head(states) if head else states @ weight.t())

    def see(self, module: torch.nn.Module, args: Any, kwargs: dict[str, Any], output: Any) -> None:
        """A second call, or one without gradients, is that of a reference model or for metrics."""
        trainee = self.trainee
        is_aside = self.for_loss and trainee.can_train and not torch.is_grad_enabled() and module in trainee.outer
        if module in self.finished or is_aside:
            return
        if module not in trainee.outer:
            is_past = trainee.head in self.finished or trainee.module in self.finished
            if not is_past and line_up(states := first_tensor(output), *self.shape) is not None:
                self.states = states
            return

        self.finished.add(module)
        if module is trainee.module:
            self.returned, self.fed = output, kwargs.get("input_ids", args[0] if args else None)
        self.auxiliary = part(output, "aux_loss") if self.auxiliary is None else self.auxiliary
        logits = logits_of(output)
        if logits is None and self.for_loss and hasattr(output, "keys") and hasattr(module, "config"):
            # Here, where the user's autocast holds.
            seed_everything()
            with torch.no_grad():
                logits = logits_of(module(*args, **{key: kwargs[key] for key in kwargs if key not in FUSING}))
        if self.are_logits(logits):
            if not self.are_final or module is not trainee.head:
                self.logits, self.are_final = logits, module is not trainee.head
        elif trainee.head not in self.finished and line_up(logits, *self.shape) is not None:
            self.states = logits

    def are_logits(self, values: torch.Tensor | None) -> bool:
        lined, head = line_up_logits(values, *self.shape), self.trainee.head
        if lined is None:
            return False
        width = lined.shape[-1]
        return width > self.greatest_id and (head is None or width != head.weight.shape[1] or width == len(head.weight))

    @property
    def by_position(self) -> torch.Tensor:
        values = line_up_logits(self.logits, *self.shape)
        values = line_up(self.states, *self.shape) if values is None else values
        if values is None:
            raise Refusal("positions", str(list(self.shape)))
        return values

    @property
    def scores_rows(self) -> bool:
        """As a reward model or a classifier does. A loss for each token is no such score."""
        scores = self.returned if isinstance(self.returned, torch.Tensor) else logits_of(self.returned)
        rows, length = self.shape
        if scores is None or self.logits is not None or self.trainee.head in self.finished:
            return False
        return scores.shape[:1] == (rows,) and scores.dim() <= 2 and scores.shape[1:] not in [(length,), (length - 1,)]

    def refuse_rearranged(self, ids: torch.Tensor) -> None:
        """Positions can be judged only if the model got them where the batch has them."""
        fed = self.fed
        if not isinstance(fed, torch.Tensor) or fed.is_floating_point():
            return
        if not any(torch.equal(fed.long().to(ids.device), each) for each in as_fed(ids)):
            raise Refusal("rearranged", f"{list(fed.shape)}, from a batch of {list(ids.shape)}")
