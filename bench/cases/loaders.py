"""DataLoaders of three speeds. Run as a script, it times one of them in a plain loop."""

import json
import sys
import time

import torch
from tokenizers import Tokenizer
from torch.utils.data import DataLoader, Dataset, TensorDataset


class Tokenizing(Dataset):
    def __init__(self, data):
        self.tokenizer = Tokenizer.from_file(f"{data}/tokenizer.json")
        self.tokenizer.enable_truncation(512)
        self.tokenizer.enable_padding(length=512)
        with open(f"{data}/rows.jsonl", encoding="utf-8") as file:
            self.texts = [json.loads(line)["text"] for line in file]

    def __len__(self):
        return len(self.texts)

    def __getitem__(self, i):
        encoded = self.tokenizer.encode(self.texts[i])
        return {"input_ids": torch.tensor(encoded.ids), "attention_mask": torch.tensor(encoded.attention_mask)}


def make(kind, data):
    if kind == "tensors":
        ids = torch.randint(50_000, (1000, 1025)).repeat(50, 1)
        return DataLoader(TensorDataset(ids[:, :-1], ids[:, 1:]), batch_size=8)
    return DataLoader(Tokenizing(data), batch_size=8, num_workers=2 if kind == "workers" else 0)


if __name__ == "__main__":
    batches = iter(make(sys.argv[1], sys.argv[2]))
    next(batches)
    tokens, start = 0, time.perf_counter()
    for _ in range(int(sys.argv[3])):
        batch = next(batches)
        tokens += (batch["input_ids"] if isinstance(batch, dict) else batch[0]).numel()
    print("RESULT", json.dumps({"tokens": tokens, "tokensPerSecond": tokens / (time.perf_counter() - start)}))
