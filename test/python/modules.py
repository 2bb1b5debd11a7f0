"""Modules in plain torch, written as small training scripts write them."""

import os
import resource
import signal
import time

import torch
from torch import nn
from torch.nn.functional import cross_entropy


class Small(nn.Module):
    def __init__(self, causal=True, batch_first=True, zero=False, noisy=0, deaf=False, has_loss=True):
        super().__init__()
        self.tokens, self.places = nn.Embedding(500, 16), nn.Embedding(128, 16)
        self.layer = nn.TransformerEncoderLayer(16, 2, 16, batch_first=batch_first)
        self.head = nn.Linear(16, 500)
        self.causal, self.noisy, self.deaf, self.has_loss = causal, noisy, deaf, has_loss
        self.generator = torch.Generator()
        for weight in (*self.head.parameters(), *self.layer.self_attn.out_proj.parameters()) if zero else ():
            nn.init.zeros_(weight)

    def forward(self, idx, targets=None):
        length = idx.shape[1]
        mask = nn.Transformer.generate_square_subsequent_mask(length) if self.causal else None
        states = self.tokens(idx * (not self.deaf)) + self.places(torch.arange(length))
        logits = self.head(self.layer(states, mask))
        logits = logits + self.noisy * torch.randn(logits.shape, generator=self.generator)
        return (
            (logits, cross_entropy(logits.flatten(0, 1), targets.flatten()))
            if self.has_loss and targets is not None
            else logits
        )


class WithStep(Small):
    def training_step(self, batch, batch_idx):
        x, y = batch
        return {"loss": self(x, y.roll(-1, 1))[1]}


def compiled(**settings):
    return torch.compile(Small(**settings), backend="eager")


def recording(log, device):
    """A step that writes down what it gets, and takes 50 ms by the clock that it is timed with, after two of 5 s."""
    model, lengths, now = Small(), iter([5, 5]), [0]
    time.perf_counter = lambda: now[0]

    def step(batch):
        model(batch["input_ids"], batch["targets"])[1].backward()
        now[0] += next(lengths, 0.05)
        with open(log, "a") as file:
            print(device, *batch["input_ids"].shape, *batch, file=file)

    return {"model": model, "step": step}


def counting(log, frozen=False):
    """Writes down each part of a step as it happens."""

    def say(part):
        with open(log, "a") as file:
            print(part, file=file)

    model = Small().requires_grad_(not frozen)
    model.head.register_forward_hook(lambda *_: say("forward"))
    if not frozen:
        model.head.weight.register_hook(lambda _: say("backward"))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    optimizer.register_step_post_hook(lambda *_: say("optimizer"))
    return model, optimizer


def greedy(dies=False):
    """Takes 100 MB for each row, and cannot have 10 GB."""
    resource.setrlimit(resource.RLIMIT_AS, (10**10, 10**10))
    model = Small()

    def loss(batch):
        if dies and len(batch["input_ids"]) > 50:
            os.kill(os.getpid(), signal.SIGKILL)
        torch.ones(len(batch["input_ids"]), 25_000_000)
        return model(batch["input_ids"], batch["labels"])[1]

    return model, loss


def needing_pixels(makes_them=False):
    model = Small()
    parts = {"model": model, "loss": lambda batch: model(batch["tokens"], batch["y"])[1] * batch["pixels"].mean()}
    ones = lambda rows, length: torch.ones(rows, length, dtype=torch.int64)  # noqa: E731
    batch = lambda *size: {"tokens": ones(*size), "y": ones(*size), "pixels": torch.ones(3)}  # noqa: E731
    return {**parts, "batch": batch} if makes_them else parts


def stuck():
    return Small(), lambda batch: time.sleep(600)


def returning(what):
    return {
        "text": "a model",
        "unknown key": {"model": Small(), "criterion": cross_entropy},
        "unknown parameters": (Small(), lambda a, b, c: None),
        "no loss": (Small(), lambda model, batch: model(batch["x"]).sum().item()),
        "rearranging": (Small(), lambda model, batch: model(batch["x"].flip(1), batch["y"])[1]),
    }[what]
