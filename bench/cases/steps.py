"""GPT-2s of three sizes. Run as a script, it times one's training step in a plain synchronised loop."""

import json
import sys
import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def make(layers, width, vocabulary):
    config = GPT2Config(n_layer=layers, n_embd=width, n_head=width // 64, vocab_size=vocabulary, use_cache=False)
    return GPT2LMHeadModel(config).to(DEVICE)


def synchronize():
    if DEVICE == "cuda":
        torch.cuda.synchronize()


if __name__ == "__main__":
    case = json.loads(sys.argv[1])
    model = make(**case["args"]).train()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    ids = torch.randint(case["args"]["vocabulary"], (case["rows"], case["length"]), device=DEVICE)
    for step in range(-2, case["steps"]):
        if step == 0:
            start = time.perf_counter()
        model(input_ids=ids, attention_mask=torch.ones_like(ids), labels=ids).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        synchronize()
    print("RESULT", json.dumps({"meanMs": (time.perf_counter() - start) * 1000 / case["steps"]}))
