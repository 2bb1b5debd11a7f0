"""torchdata's StatefulDataLoader, over a sampler, a stream of `datasets`, and iterable datasets written by hand."""

import random

import torch
from common import BATCH, SEED, WINDOW, encode, load, tokenizer_of
from datasets.distributed import split_dataset_by_node
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import IterableDataset, get_worker_info
from torchdata.stateful_dataloader import StatefulDataLoader
from torchdata.stateful_dataloader.sampler import RandomSampler, StatefulDistributedSampler

PAD = 1


def documents() -> list[dict]:
    tokenizer = tokenizer_of("neox")
    return [{"input_ids": encode(tokenizer, text)} for text in load("web/*")["text"]]


def collate(rows):
    ids = pad_sequence([torch.tensor(row["input_ids"]) for row in rows], batch_first=True, padding_value=PAD)
    return {"input_ids": ids, "attention_mask": (ids != PAD).long(), "labels": ids.masked_fill(ids == PAD, -100)}


def sample(rank: int, ranks: int, epoch: int, collate_fn=collate):
    data = documents()
    sampler = StatefulDistributedSampler(data, ranks, rank, seed=SEED)
    sampler.set_epoch(epoch)
    return StatefulDataLoader(data, BATCH, sampler=sampler, collate_fn=collate_fn, num_workers=2)


def sampled(rank=0, ranks=1, epoch=0):
    return sample(rank, ranks, epoch)


def drawn_with_replacement(rank=0, ranks=1, epoch=0):
    """Wrong: each rank draws its share at random with replacement, so some rows repeat and a third are never seen."""
    data = documents()
    sampler = RandomSampler(data, True, len(data) // ranks, torch.Generator().manual_seed(epoch * ranks + rank))
    return StatefulDataLoader(data, BATCH, sampler=sampler, collate_fn=collate, num_workers=2)


def mask_inverted(rank=0, ranks=1, epoch=0):
    """Wrong: the attention mask marks the padding, as torch's key_padding_mask does, and not the text."""

    def collate_fn(rows):
        batch = collate(rows)
        return {**batch, "attention_mask": (batch["input_ids"] == PAD).long()}

    return sample(rank, ranks, epoch, collate_fn)


def cut_to_the_shortest(rank=0, ranks=1, epoch=0):
    """Wrong: rows are stacked with zip, which cuts each to the shortest of its batch."""

    def collate_fn(rows):
        ids = torch.tensor(list(zip(*(row["input_ids"] for row in rows)))).T
        return {"input_ids": ids, "attention_mask": torch.ones_like(ids), "labels": ids.clone()}

    return sample(rank, ranks, epoch, collate_fn)


def from_stream(data, rank: int, ranks: int):
    tokenizer = tokenizer_of("neox")
    data = split_dataset_by_node(data, rank, ranks).map(lambda row: {"input_ids": encode(tokenizer, row["text"])})
    return StatefulDataLoader(data, BATCH, collate_fn=collate)


def streamed(rank=0, ranks=1):
    return from_stream(load("web/*", streaming=True), rank, ranks)


def shuffle_buffer_not_saved(rank=0, ranks=1):
    """Wrong: the stream's shuffle buffer is no part of its state, so a resumed run loses the rows that were in it."""
    return from_stream(load("web/*", streaming=True).shuffle(seed=SEED, buffer_size=16), rank, ranks)


class Documents(IterableDataset):
    def __init__(self, rank: int, ranks: int, epoch: int):
        self.rows, self.rank, self.ranks, self.epoch = documents(), rank, ranks, epoch
        self.done = 0

    def order(self):
        return random.Random(SEED + self.epoch).sample(self.rows, len(self.rows))

    def share(self):
        worker = get_worker_info()
        index, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        return self.order()[self.rank * workers + index :: self.ranks * workers]

    def __iter__(self):
        for row in self.share()[self.done :]:
            self.done += 1
            yield row
        self.done = 0

    def state_dict(self):
        return {"done": self.done}

    def load_state_dict(self, state):
        self.done = state["done"]


def in_workers(data):
    return StatefulDataLoader(data, BATCH, collate_fn=collate, num_workers=2)


def iterated(rank=0, ranks=1, epoch=0):
    return in_workers(Documents(rank, ranks, epoch))


def workers_not_split(rank=0, ranks=1, epoch=0):
    """Wrong: the rows are split by rank but not by worker, so both workers give each of them."""

    class ByRank(Documents):
        def share(self):
            return self.order()[self.rank :: self.ranks]

    return in_workers(ByRank(rank, ranks, epoch))


def rank_added_to_worker(rank=0, ranks=1, epoch=0):
    """Wrong: a worker's place is rank + id, so two ranks share one quarter of the rows and leave another out."""

    class Overlapping(Documents):
        def share(self):
            worker = get_worker_info()
            return self.order()[self.rank + worker.id :: self.ranks * worker.num_workers]

    return in_workers(Overlapping(rank, ranks, epoch))


def position_reset_on_start(rank=0, ranks=1, epoch=0):
    """Wrong: __iter__ begins by resetting the position that was just restored, so a resumed run starts again."""

    class Restarting(Documents):
        def __iter__(self):
            self.done = 0
            return super().__iter__()

    return in_workers(Restarting(rank, ranks, epoch))


def counted_after_yield(rank=0, ranks=1, epoch=0):
    """Wrong: a row is counted after it is yielded, so on resuming each worker gives its last row again."""

    class Late(Documents):
        def __iter__(self):
            for row in self.share()[self.done :]:
                yield row
                self.done += 1
            self.done = 0

    return in_workers(Late(rank, ranks, epoch))


class Packed(Documents):
    def __init__(self, epoch: int):
        super().__init__(0, 1, epoch)
        self.buffer: list[int] = []

    def take_window(self) -> list[int]:
        window, self.buffer = self.buffer[:WINDOW], self.buffer[WINDOW:]
        return window

    def __iter__(self):
        rows = super().__iter__()
        while len(self.buffer) >= WINDOW or (row := next(rows, None)):
            if len(self.buffer) < WINDOW:
                self.buffer = self.buffer + row["input_ids"]
            else:
                ids = torch.tensor(self.take_window())
                yield {"input_ids": ids, "labels": ids}
        self.buffer = []

    def state_dict(self):
        return {"done": self.done, "buffer": self.buffer}

    def load_state_dict(self, state):
        self.done, self.buffer = state["done"], state.get("buffer", [])


def packed(epoch=0):
    return StatefulDataLoader(Packed(epoch), BATCH)


def leftover_not_saved(epoch=0):
    """Wrong: the tokens that wait for the next window are not in the state, so a resumed run loses them."""

    class Forgetful(Packed):
        def state_dict(self):
            return {"done": self.done}

    return StatefulDataLoader(Forgetful(epoch), BATCH)


def overflow_thrown_away(epoch=0):
    """Wrong: the buffer is emptied after each window, so the rest of the document that filled it is lost."""

    class Wasteful(Packed):
        def take_window(self):
            window, self.buffer = self.buffer[:WINDOW], []
            return window

    return StatefulDataLoader(Wasteful(epoch), BATCH)


def shuffled_without_a_seed(epoch=0):
    """Wrong: the order has no seed, so a resumed run goes on from the same position in another order."""

    class Unseeded(Packed):
        def order(self):
            return random.sample(self.rows, len(self.rows))

    return StatefulDataLoader(Unseeded(epoch), BATCH)
