"""Times one Python tokenizer from files to totals: `encode_peers.py PEER TOKENIZER_JSON FOLDER`."""

import gzip
import json
import sys
import time
from itertools import islice
from pathlib import Path

peer, file, folder = sys.argv[1:]


def documents():
    for path in sorted(Path(folder).iterdir()):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            for line in lines:
                if line.strip():
                    yield json.loads(line)["text"] if ".jsonl" in path.name else line.rstrip("\n")


def load_transformers():
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_file=file)

    def work(texts):
        ids = tokenizer(texts, add_special_tokens=False, return_attention_mask=False)["input_ids"]
        decoded = tokenizer.batch_decode(ids, clean_up_tokenization_spaces=False)
        return sum(map(len, ids)), sum(a == b for a, b in zip(texts, decoded))

    return work


def load_tiktoken():
    import tiktoken
    from tiktoken_ext.openai_public import r50k_pat_str
    from transformers.convert_slow_tokenizer import bytes_to_unicode

    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    vocabulary = json.loads(Path(file).read_text())["model"]["vocab"]
    ranks = {bytes(map(byte_of.get, token)): rank for token, rank in vocabulary.items()}
    encoding = tiktoken.Encoding("gpt2", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})
    # On documents this short, its threaded batch call is several times slower than a loop.
    return lambda texts: (sum(len(encoding.encode_ordinary(text)) for text in texts), None)


def load_gigatoken():
    import awkward
    import gigatoken

    tokenizer = gigatoken.Tokenizer(file)
    return lambda texts: (int(awkward.count(tokenizer.encode_batch(texts))), None)


work = globals()[f"load_{peer}"]()
start, tokens, exact = time.perf_counter(), 0, 0
rest = documents()
while batch := list(islice(rest, 1000)):
    more, same = work(batch)
    tokens, exact = tokens + more, exact + (same or 0)
print("RESULT", json.dumps({"tokens": tokens, "exact": exact, "seconds": time.perf_counter() - start}))
