"""GPT-2s of any size. Run as a script, it times a plain synchronised loop at each size that it reads."""

import json
import subprocess
import sys
import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WARM_UP = 2


def gpt2(layers, width, vocabulary):
    config = GPT2Config(n_layer=layers, n_embd=width, n_head=width // 64, vocab_size=vocabulary, use_cache=False)
    return GPT2LMHeadModel(config).to(DEVICE)


def batch_of(model, rows, length):
    ids = torch.randint(model.config.vocab_size, (rows, length), device=DEVICE)
    return {"input_ids": ids, "attention_mask": torch.ones_like(ids), "labels": ids}


def make(sizes, steps, log):
    """The loop has its turn whenever the sweep asks for a batch, so both see the same load of the machine."""
    model, loop = gpt2(**sizes), []

    def batch(rows, length):
        if not loop:
            command = [sys.executable, __file__, json.dumps(sizes), str(steps)]
            loop.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        print(rows, length, file=loop[0].stdin, flush=True)
        with open(log, "a") as file:
            file.write(loop[0].stdout.readline())
        return batch_of(model, rows, length)

    return {"model": model, "batch": batch}


if __name__ == "__main__":
    model, steps = gpt2(**json.loads(sys.argv[1])).train(), int(sys.argv[2])
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    for line in sys.stdin:
        batch = batch_of(model, *map(int, line.split()))
        for step in range(-WARM_UP, steps):
            if step == 0:
                start = time.perf_counter()
            model(**batch).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            if DEVICE == "cuda":
                torch.cuda.synchronize()
        print((time.perf_counter() - start) * 1000 / steps, flush=True)
