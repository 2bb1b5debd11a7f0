"""The ways in which training scripts get from a batch to a loss. With `shift`, each takes its targets too far ahead."""

from pathlib import Path

import torch
from torch import nn
from torch.nn.functional import cross_entropy, linear
from torch.utils.checkpoint import checkpoint


class Body(nn.Module):
    """It returns its last states."""

    def __init__(self, has_head=True):
        super().__init__()
        self.tokens, self.mix = nn.Embedding(500, 16), nn.GRU(16, 16, batch_first=True)
        if has_head:
            self.out = nn.Linear(16, 500, bias=False)

    def forward(self, ids):
        return self.mix(self.tokens(ids))[0]


def ahead(targets, shift):
    return nn.functional.pad(targets, (-shift, shift), value=-100)


def total(logits, targets, shift=0):
    return cross_entropy(logits.flatten(0, 1), ahead(targets, shift).flatten(), reduction="sum")


def loss_alone(shift):
    class Model(Body):
        def forward(self, idx, targets):
            return total(15 * torch.tanh(self.out(super().forward(idx)) / 15), targets, shift) / targets.numel()

    return Model()


def tied(shift):
    class Model(Body):
        def forward(self, idx, targets):
            return total(linear(super().forward(idx), self.tokens.weight), targets, shift) / targets.numel()

    return Model(has_head=False)


def loss_of_each_token(shift):
    class Model(Body):
        def forward(self, ids, labels):
            logits = self.out(super().forward(ids))
            return cross_entropy(logits.transpose(1, 2), ahead(labels, shift), reduction="none")

    return Model(), lambda model, x, y: model(x, y).mean()


def wrapped(shift):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            body = Body()
            self.inner = nn.Sequential(body, body.out)

        def training_step(self, batch, batch_idx):
            with torch.no_grad():
                self.inner(batch[0])
            return total(self.inner(batch[0]), batch[1], shift) / 1000

    return Model()


def chunks_of(states, targets, shift):
    return zip(states.chunk(4, 1), ahead(targets, shift).chunk(4, 1))


def chunked(shift):
    def loss(model, x, y):
        return sum(total(model.out(part), own) for part, own in chunks_of(model(x), y, shift)) / y.numel()

    return Body(), loss


def checkpointed(shift):
    def loss(model, x, y):
        chunks = chunks_of(model(x), y, shift)
        return sum(checkpoint(lambda a, b: total(model.out(a), b), *each, use_reentrant=True) for each in chunks)

    return Body(), loss


def backward_by_chunk(shift):
    def step(model, x, y, optimizer):
        states = model(x)
        cut = states.detach().requires_grad_()
        for part, own in chunks_of(cut, y, shift):
            total(model.out(part), own).backward()
        states.backward(cut.grad)
        optimizer.step()

    return Body(), step


def detached():
    return Body(), lambda model, x, y: total(model.out(model(x)), y).detach().requires_grad_()


def with_further_head():
    body = Body()

    def loss(logits, labels):
        return total(logits, labels) + 0.3 * total(body.out(body(labels.flip(0))), labels, 1)

    return nn.Sequential(body, body.out), loss


def of_three_parts():
    def loss(model, batch):
        ids, mask, labels = batch
        return total(model.out(model(ids))[:, :-1], labels.masked_fill(mask == 0, -100)[:, 1:])

    return Body(), loss


def three_parts():
    ids = torch.randint(3, 500, (2, 12))
    return [(ids, torch.ones_like(ids), ids)]


def on_completions(shift):
    def loss(model, batch):
        labels = batch["input_ids"].masked_fill(batch["completion_mask"] == 0, -100)
        return total(model.out(model(batch["input_ids"]))[:, :-1], labels[:, 1:], shift)

    return Body(), loss


def translating():
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.tokens, self.out = nn.Embedding(500, 16), nn.Linear(16, 500)
            self.both = nn.Transformer(16, 2, 1, 1, 16, batch_first=True)

        def forward(self, input_ids, labels):
            mask = nn.Transformer.generate_square_subsequent_mask(labels.shape[1])
            before = nn.functional.pad(labels[:, :-1], (1, 0))
            logits = self.out(self.both(self.tokens(input_ids), self.tokens(before), tgt_mask=mask))
            return logits, total(logits, labels)

    return Model()


def tied_under_autocast():
    return tied(0), torch.autocast("cpu", torch.bfloat16)(lambda model, x, y: model(x, y))


def leaving_the_update(log):
    model = Body()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    optimizer.register_step_post_hook(lambda *_: Path(log).write_text(f"{Path(log).read_text()}update\n"))
    scheduler = torch.optim.lr_scheduler.ConstantLR(optimizer)
    return model, lambda model, x, y: total(model.out(model(x)), y).backward(), optimizer, scheduler
