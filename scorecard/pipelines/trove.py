"""datatrove tokenizes Parquet files into shards, and a DataLoader reads them through its dataset class."""

import torch
from common import BATCH, SEED, WINDOW, scratch
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import ParquetReader
from datatrove.pipeline.tokens import DocumentTokenizer, DocumentTokenizerMerger
from datatrove.utils.dataset import DatatroveFolderDataset
from tokenizers.processors import TemplateProcessing
from torch.utils.data import DataLoader, DistributedSampler, default_collate

EOS = "<|endoftext|>"


def writer(folder: str, model: str = "neox", eos_token=EOS, **options):
    file = f"models/{model}/tokenizer.json"
    return DocumentTokenizer(f"{folder}/tokens", file, eos_token=eos_token, seed=SEED, **options)


def run(step, reader=None, **options):
    pipeline = [reader or ParquetReader("data/crawl"), step]
    LocalPipelineExecutor(pipeline, workers=1, logging_dir=scratch(), **options).run()


def tokenize(reader=None, tasks: int = 1, local_tasks: int = -1, **options) -> str:
    folder = scratch()
    run(writer(folder, **options), reader, tasks=tasks, local_tasks=local_tasks)
    return folder


def merge(folder: str) -> str:
    DocumentTokenizerMerger(f"{folder}/tokens", f"{folder}/merged", "train", seed=SEED, progress=False).run()
    return folder


def windows(folder: str, pattern: str = "tokens/*.ds", **options):
    return DatatroveFolderDataset(folder, WINDOW, filename_pattern=pattern, **options)


def shards():
    return DataLoader(windows(tokenize(tasks=2)), BATCH)


def eos_not_given():
    """Wrong: eos_token is left at its default, so nothing divides the documents."""
    return DataLoader(windows(tokenize(tasks=2, eos_token=None)), BATCH)


def tokenizer_of_the_example():
    """Wrong: the shards are written with GPT-2's tokenizer, as in the example, for a model that has NeoX's."""
    return DataLoader(windows(tokenize(tasks=2, model="gpt2")), BATCH)


def reader_limit_left_in():
    """Wrong: a limit from a trial run stops each task after 40 documents."""
    return DataLoader(windows(tokenize(ParquetReader("data/crawl", limit=40), tasks=2)), BATCH)


def second_machine_never_ran():
    """Wrong: local_tasks, from a job for two machines, runs only half of the tasks, so half of the files are unread."""
    return DataLoader(windows(tokenize(tasks=2, local_tasks=1)), BATCH)


def shuffled_chunks():
    return DataLoader(windows(tokenize(shuffle_chunk_size=WINDOW + 1)), BATCH, num_workers=2)


def chunks_one_token_short():
    """Wrong: chunks are shuffled at seq_len, but read at seq_len + 1, so each window splices two unrelated texts."""
    return DataLoader(windows(tokenize(shuffle_chunk_size=WINDOW)), BATCH, num_workers=2)


def with_bos():
    folder = scratch()
    step = writer(folder, "mistral", eos_token=None)
    step.post_processor = TemplateProcessing(single="<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)])
    run(step)
    return DataLoader(windows(folder), BATCH)


def eos_replaces_bos():
    """Wrong: eos_token replaces the tokenizer's post-processor, so no document has the BOS that the model expects."""
    return DataLoader(windows(tokenize(model="mistral", eos_token="</s>")), BATCH)


def shift(rows):
    batch = default_collate(rows)
    ids = batch["input_ids"]
    return {"input_ids": ids[:, :-1], "labels": ids[:, 1:], "position_ids": batch["positions"][:, :-1]}


def shifted_with_positions():
    data = windows(tokenize(), return_positions=True, positions_from_eos_token_id=0)
    return DataLoader(data, BATCH, collate_fn=shift)


def positions_from_another_eos():
    """Wrong: positions restart at Llama's EOS id, which this tokenizer never gives, so documents see each other."""
    data = windows(tokenize(), return_positions=True, positions_from_eos_token_id=2)
    return DataLoader(data, BATCH, collate_fn=shift)


def labels_not_shifted():
    """Wrong: the labels equal the inputs, in a loop whose loss does not shift them, so the model learns to copy."""

    def collate(rows):
        batch = shift(rows)
        return {**batch, "labels": batch["input_ids"].clone()}

    data = windows(tokenize(), return_positions=True, positions_from_eos_token_id=0)
    return DataLoader(data, BATCH, collate_fn=collate)


def distribute(data, rank: int, ranks: int, epoch: int, seed: int = SEED):
    sampler = DistributedSampler(data, ranks, rank, seed=seed)
    sampler.set_epoch(epoch)
    return DataLoader(data, BATCH, sampler=sampler)


def merged(rank=0, ranks=1, epoch=0):
    return distribute(windows(merge(tokenize()), "merged/*.ds"), rank, ranks, epoch)


def shards_read_with_their_merger(rank=0, ranks=1, epoch=0):
    """Wrong: a recursive pattern finds the merged file and the shards that it was made from, so all is read twice."""
    return distribute(windows(merge(tokenize()), "**/*.ds"), rank, ranks, epoch)


def index_read_as_tokens(rank=0, ranks=1, epoch=0):
    """Wrong: the pattern also matches the .ds.index file, whose offsets are trained on as tokens."""
    return distribute(windows(merge(tokenize()), "merged/*.ds*"), rank, ranks, epoch)


def set_epoch_forgotten(rank=0, ranks=1, epoch=0):
    """Wrong: the sampler's set_epoch is never called, so each epoch has the same order."""
    data = windows(merge(tokenize()), "merged/*.ds")
    return DataLoader(data, BATCH, sampler=DistributedSampler(data, ranks, rank, seed=SEED))


def sampler_seeded_by_rank(rank=0, ranks=1, epoch=0):
    """Wrong: each rank seeds its sampler differently, so their shares overlap and leave windows out."""
    return distribute(windows(merge(tokenize()), "merged/*.ds"), rank, ranks, epoch, seed=SEED + rank)


def no_distributed_sampler(rank=0, ranks=1, epoch=0):
    """Wrong: the loader shuffles with the run's seed and has no DistributedSampler, so all ranks get the same data."""
    data = windows(merge(tokenize()), "merged/*.ds")
    return DataLoader(data, BATCH, shuffle=True, generator=torch.Generator().manual_seed(SEED + epoch))
