"""Real loaders, for the tests of describeLoader. `record` runs many of them in one start of Python."""

import itertools
import pickle

import datasets
import torch
from accelerate import PartialState
from accelerate.data_loader import prepare_data_loader
from datasets.distributed import split_dataset_by_node
from torch.utils.data import DataLoader, DistributedSampler
from torchdata.stateful_dataloader import StatefulDataLoader

ROWS = [{"input_ids": torch.arange(100 + 8 * i, 108 + 8 * i)} for i in range(101)]


def sampled(rank, ranks, epoch, set_epoch=True, drop_last=False, own_seed=False):
    sampler = DistributedSampler(ROWS, ranks, rank, seed=rank if own_seed else 0, drop_last=drop_last)
    if set_epoch:
        sampler.set_epoch(epoch)
    return StatefulDataLoader(ROWS, batch_size=4, sampler=sampler, drop_last=drop_last)


def accelerated(rank, ranks, epoch):
    PartialState(cpu=True)
    loader = DataLoader(ROWS, batch_size=4, shuffle=True, generator=torch.Generator().manual_seed(epoch))
    return prepare_data_loader(loader, num_processes=ranks, process_index=rank)


def streamed(rank, ranks, epoch, files=4, buffer_size=1, filtered=False):
    rows = datasets.Dataset.from_list(ROWS[:96]).to_iterable_dataset(num_shards=files).with_format("torch")
    stream = split_dataset_by_node(rows.shuffle(seed=0, buffer_size=buffer_size), rank, ranks)
    if filtered:
        stream = stream.filter(lambda row: row["input_ids"][0] >= 100 + 8 * 24)
    stream.set_epoch(epoch)
    return StatefulDataLoader(stream, batch_size=4)


def resumed(make, after):
    first, second = make(), make()
    batches = iter(first)
    list(itertools.islice(batches, after))
    second.load_state_dict(pickle.loads(pickle.dumps(first.state_dict())))
    return second


def record(setups, resume_after):
    for name, (function, options) in setups.items():
        for (rank, ranks), epoch in itertools.product([(0, 1), (0, 2), (1, 2)], [0, 1]):

            def make(call=(rank, ranks, epoch), function=function, options=options):
                return globals()[function](*call, **options)

            yield {"key": f"{name} {rank} {ranks} {epoch} 0", "batches": list(make())}
            if function != "accelerated":
                yield {
                    "key": f"{name} {rank} {ranks} {epoch} {resume_after}",
                    "batches": list(resumed(make, resume_after)),
                }
