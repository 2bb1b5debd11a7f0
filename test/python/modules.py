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


class WithExperts(Small):
    """Each expert takes a fixed number of the batch's tokens, and drops those that come after."""

    def __init__(self):
        super().__init__()
        self.router = nn.Linear(16, 4)
        self.experts = nn.ModuleList(nn.Sequential(nn.Linear(16, 16), nn.Dropout(0.1)) for _ in range(4))
        self.layer.register_forward_hook(self.route)

    def route(self, _layer, _args, states):
        tokens = states.flatten(0, 1)
        gates, chosen = self.router(tokens).softmax(-1).topk(1)
        for number, expert in enumerate(self.experts):
            taken = (chosen[:, 0] == number).nonzero()[: len(tokens) // 4, 0]
            tokens = tokens.index_add(0, taken, gates[taken] * expert(tokens[taken]))
        return tokens.view_as(states)


class WithFourier(Small):
    """A causal convolution whose rounding spreads over all positions."""

    def __init__(self):
        super().__init__()
        self.layer.register_forward_hook(self.convolve)

    def convolve(self, _layer, _args, states):
        length = states.shape[1]
        kernel = torch.fft.rfft(0.8 ** torch.arange(length), 2 * length)[:, None]
        return torch.fft.irfft(torch.fft.rfft(states, 2 * length, 1) * kernel, dim=1)[:, :length]


class FedItsTargets(Small):
    def forward(self, idx, targets):
        return super().forward(targets, targets)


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

    def loss(batch):
        return model(batch["tokens"], batch["y"])[1] * batch["pixels"].mean()

    def batch(rows, length):
        ids = torch.ones(rows, length, dtype=torch.int64)
        return {"tokens": ids, "y": ids, "pixels": torch.ones(3)}

    return {"model": model, "loss": loss, **({"batch": batch} if makes_them else {})}


def masking_with_infinity():
    model = Small()
    model.layer.register_forward_hook(lambda _, __, states: states * torch.full_like(states, -torch.inf).softmax(-1))
    return model


def under_autocast():
    return Small(), torch.autocast("cpu", torch.bfloat16)(lambda model, batch: model(batch["x"], batch["y"])[1])


def slow_batches():
    """One every 200 ms, by the clock that they are timed with. The first is longer than the rest."""
    now = [0]
    time.perf_counter = lambda: now[0]
    for length in (16, 8, 8, 8):
        now[0] += 0.2
        ids = torch.randint(3, 500, (2, length + 1))
        mask = (torch.arange(length) < torch.tensor([[length], [length // 2]])).long()
        targets = ids[:, 1:].masked_fill(mask == 0, -100)
        yield {"input_ids": ids[:, :-1], "attention_mask": mask, "targets": targets, "source": "web"}


def stuck():
    return Small(), lambda batch: time.sleep(600)


def returning(what):
    return {
        "text": "a model",
        "unknown key": {"model": Small(), "criterion": cross_entropy},
        "unknown parameters": (Small(), lambda a, b, c: None),
        "criterion": (Small(), nn.CrossEntropyLoss()),
        "no loss": (Small(), lambda model, batch: model(batch["x"]).sum().item()),
        "rearranging": (Small(), lambda model, batch: model(batch["x"].flip(1), batch["y"])[1]),
    }[what]
