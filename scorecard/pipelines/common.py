"""What the pipelines share. Paths are relative to the folder that prepare.py writes."""

import glob
import os
import tempfile

import datasets
from transformers import AutoTokenizer

os.environ["TOKENIZERS_PARALLELISM"] = "false"
# Not through the environment, which datasets may have read already.
datasets.config.HF_HUB_OFFLINE = True
datasets.disable_progress_bars()

BATCH = 4
MAX_LENGTH = 1024
WINDOW = 128
SEED = 42


def scratch() -> str:
    """A new folder, so that no call sees another's cache or shards."""
    return os.path.abspath(tempfile.mkdtemp(dir="scratch"))


def load(name: str, split: str = "train", **options):
    files = sorted(glob.glob(f"data/{name}.jsonl"))
    return datasets.load_dataset("json", data_files=files, split=split, cache_dir=scratch(), **options)


def tokenizer_of(model: str, **options):
    tokenizer = AutoTokenizer.from_pretrained(f"models/{model}", **options)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer


def encode(tokenizer, text: str, **options) -> list[int]:
    return [*tokenizer(text, **options)["input_ids"], tokenizer.eos_token_id]
