"""Streaming with `datasets`: split by node, tokenized, and padded or grouped into windows."""

import re
import unicodedata
from itertools import chain

from common import BATCH, SEED, WINDOW, encode, load, tokenizer_of
from datasets import concatenate_datasets, interleave_datasets
from datasets.distributed import split_dataset_by_node
from torch.utils.data import DataLoader
from transformers import DataCollatorForLanguageModeling, default_data_collator


def stream(name: str = "web/*"):
    return load(name, streaming=True)


def shuffle(data, seed: int = SEED):
    return data.shuffle(seed=seed, buffer_size=32)


def tokenize(data, tokenizer, **options):
    return data.map(lambda row: {"input_ids": encode(tokenizer, row["text"], **options)}, remove_columns="text")


def pad(data, epoch: int, model: str = "neox", workers: int = 0):
    tokenizer = tokenizer_of(model)
    data = tokenize(data, tokenizer)
    data.set_epoch(epoch)
    collator = DataCollatorForLanguageModeling(tokenizer, mlm=False)
    return DataLoader(data, BATCH, collate_fn=collator, num_workers=workers)


def split_by_file(rank=0, ranks=1, epoch=0):
    return pad(split_dataset_by_node(shuffle(stream()), rank, ranks), epoch)


def split_result_unused(rank=0, ranks=1, epoch=0):
    """Wrong: split_dataset_by_node is called as if it worked in place, so every rank reads everything."""
    data = shuffle(stream())
    split_dataset_by_node(data, rank, ranks)
    return pad(data, epoch)


def split_twice(rank=0, ranks=1, epoch=0):
    """Wrong: the stream is sharded by rank and then split by node too, so two ranks read half of it."""
    return pad(split_dataset_by_node(shuffle(stream().shard(ranks, rank)), rank, ranks), epoch)


def two_workers(rank=0, ranks=1, epoch=0):
    return pad(split_dataset_by_node(shuffle(stream()), rank, ranks), epoch, workers=2)


def split_by_row(rank=0, ranks=1, epoch=0):
    data = concatenate_datasets([stream("books/darwin"), stream("books/melville")])
    return pad(shuffle(split_dataset_by_node(data, rank, ranks, strategy="examples")), epoch)


def unequal_files_by_rank(rank=0, ranks=1, epoch=0):
    """Wrong: each rank gets one of two files of unequal size, so one runs out of steps long before the other."""
    return pad(shuffle(split_dataset_by_node(stream("books/*"), rank, ranks)), epoch)


def small_file_repeated(rank=0, ranks=1, epoch=0):
    """Wrong: all_exhausted is chosen so that no row is lost, and it repeats the smaller file to match the larger."""
    data = interleave_datasets([stream("books/darwin"), stream("books/melville")], stopping_strategy="all_exhausted")
    return pad(shuffle(split_dataset_by_node(data, rank, ranks, strategy="examples")), epoch)


def korean(epoch=0):
    return pad(shuffle(stream("korean")), epoch, "polyglot")


def hangul_decomposed(epoch=0):
    """Wrong: NFKD in place of NFKC takes each Korean syllable apart into letters."""
    data = stream("korean").map(lambda row: {"text": unicodedata.normalize("NFKD", row["text"])})
    return pad(shuffle(data), epoch, "polyglot")


def to_windows(rows, ranks: int = 1):
    ids = list(chain.from_iterable(rows["input_ids"]))
    windows = [ids[at : at + WINDOW] for at in range(0, len(ids) - WINDOW + 1, WINDOW)]
    windows = windows[: len(windows) // ranks * ranks]
    return {"input_ids": windows, "labels": windows}


def group(data, epoch: int, rows_at_once: int = 1000, **options):
    data = tokenize(shuffle(data), tokenizer_of("gpt2"), **options)
    data = data.map(to_windows, batched=True, batch_size=rows_at_once)
    data.set_epoch(epoch)
    return DataLoader(data, BATCH, collate_fn=default_data_collator)


def grouped(epoch=0):
    return group(stream(), epoch)


def grouped_by_training_batch(epoch=0):
    """Wrong: map is given the training batch size, so a remainder is thrown away after every four documents."""
    return group(stream(), epoch, rows_at_once=BATCH)


def truncated_before_grouping(epoch=0):
    """Wrong: documents are truncated to the window before they are grouped, so only their starts are kept."""
    return group(stream(), epoch, truncation=True, max_length=WINDOW)


def padded_before_grouping(epoch=0):
    """Wrong: documents are padded before they are grouped, so runs of pad tokens are trained on."""
    return group(stream(), epoch, padding="max_length", max_length=WINDOW)


def control_characters_removed(epoch=0):
    """Wrong: a pattern for control characters also removes line breaks, which runs the lines together."""
    return group(stream().map(lambda row: {"text": re.sub(r"[\x00-\x1f]", "", row["text"])}), epoch)


def lines_as_documents(epoch=0):
    """Wrong: documents are split into lines, which are shuffled apart and each ended with EOS."""
    lines = stream().map(lambda rows: {"text": "\n".join(rows["text"]).splitlines()}, batched=True)
    return group(lines, epoch)


def grouped_then_split(rank=0, ranks=1, epoch=0):
    data = tokenize(stream().shuffle(seed=SEED + epoch, buffer_size=32), tokenizer_of("gpt2"))
    data = data.map(to_windows, batched=True, fn_kwargs={"ranks": ranks})
    data = split_dataset_by_node(data, rank, ranks, strategy="examples")
    return DataLoader(data, BATCH, collate_fn=default_data_collator)
