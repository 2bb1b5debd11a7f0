"""Times training steps, or forward passes."""

from __future__ import annotations

import dataclasses
import time
from typing import Any

import torch
from llm_data_bridge.frames import Refusal
from torch.optim.optimizer import register_optimizer_step_post_hook

from .batch import Batch, made_up
from .calling import first_tensor, logits_of, loss_of
from .devices import peak_bytes, reset_peak, synchronize
from .trainee import Trainee
from .watching import Arithmetic


def own_loss(output: Any) -> torch.Tensor:
    """For a module that has none. Which labels it is given makes no difference to the time."""
    logits = logits_of(output)
    logits = first_tensor(output) if logits is None else logits
    if logits is None:
        raise Refusal("output", type(output).__name__)
    rows = logits.flatten(0, -2).float()
    return torch.nn.functional.cross_entropy(rows, torch.arange(len(rows), device=rows.device) % rows.shape[1])


def from_user(made: Any, names: dict[str, list[str]]) -> Batch:
    if isinstance(made, torch.Tensor):
        return Batch({"x": made}, {"ids": "x"}, "tensor")
    if isinstance(made, (tuple, list)):
        parts = {str(i): each for i, each in enumerate(made)}
        return Batch(parts, {"ids": "0", "labels": str(len(made) - 1)}, "tuple")
    roles = {role: name for role, known in names.items() for name in reversed(known) if name in made}
    return Batch(dict(made), roles)


class Timer:
    def __init__(self, trainee: Trainee) -> None:
        self.trainee = trainee
        self.has_stepped = False
        # A function may call `backward`, and leave the rest to the optimizer that was returned beside it.
        register_optimizer_step_post_hook(lambda *_: setattr(self, "has_stepped", True))

    def candidates(self, rows: int, length: int) -> list[Batch]:
        trainee = self.trainee
        if trainee.make_batch:
            return [from_user(trainee.make_batch(rows, length), trainee.names)]
        batch = made_up(rows, length, trainee.ids_below(), trainee.placeholders(), trainee.names)
        # Trainers of preferences and rewards refuse labels.
        roles = {role: name for role, name in batch.roles.items() if role != "labels"}
        unlabelled = Batch({name: batch.fields[name] for name in roles.values()}, roles, spare=batch.spare)
        return [
            batch,
            *(dataclasses.replace(batch, form=form) for form in ("pair", "named pair", "tensor")),
            unlabelled,
        ]

    def prepare(self, trains: bool, size: list[int] | None = None, batch: Any = None) -> dict[str, Any]:
        """Finds the form of batch that the user's code takes, and says what a step will be."""
        trainee = self.trainee
        if trains and not trainee.can_train:
            raise Refusal("frozen", "")
        self.trains = trains
        trainee.module.train(trains)
        arithmetic, failures = Arithmetic(trainee.module), []
        for candidate in self.candidates(*size) if size else [Batch(**batch)]:
            self.batch = candidate.on(trainee.devices[0])
            try:
                with arithmetic.watch(), torch.no_grad():
                    loss, self.is_step = trainee.run_to_loss(self.batch.copy())
                break
            except (TypeError, LookupError, ValueError, AttributeError, RuntimeError) as error:
                if "memory" in str(error):
                    raise
                failures.append(error)
        else:
            raise failures[0]
        if loss is None and trainee.function is not None:
            raise Refusal("loss", "")
        reset_peak(trainee.devices)
        optimizer = type(trainee.optimizer).__name__ if trains and not self.is_step else None
        return {**arithmetic.describe(), "hasLoss": loss is not None, "optimizer": optimizer}

    def steps(self, most: int) -> list[float]:
        return [self.step() for _ in range(most)]

    def step(self) -> float:
        batch = self.batch.copy()
        synchronize(self.trainee.devices)
        started = time.perf_counter()
        self.work(batch)
        synchronize(self.trainee.devices)
        return (time.perf_counter() - started) * 1000

    def work(self, batch: Batch) -> None:
        trainee = self.trainee
        if not self.trains:
            with torch.no_grad():
                trainee.run_to_loss(batch)
        elif self.is_step:
            self.has_stepped = False
            trainee.run(batch)
            if trainee.given_optimizer is not None and not self.has_stepped:
                self.update()
        else:
            self.loss(batch).backward()  # type: ignore[no-untyped-call]
            self.update()

    def update(self) -> None:
        self.trainee.optimizer.step()
        self.trainee.optimizer.zero_grad()

    def loss(self, batch: Batch) -> torch.Tensor:
        output = self.trainee.run(batch)
        loss = loss_of(output)
        return own_loss(output) if loss is None else loss

    def peak(self) -> int | None:
        return peak_bytes(self.trainee.devices)
