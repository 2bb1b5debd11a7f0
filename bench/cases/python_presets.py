"""The job in Python that is nearest to a preset, with a process on each core. It checks nothing."""

import json
import multiprocessing
import os
import sys

os.environ["TOKENIZERS_PARALLELISM"] = "false"
job, path, folder = sys.argv[1:]
if job != "parse":
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)


def tokens_of(messages, **options):
    return len(tokenizer.apply_chat_template(messages, tokenize=True, return_dict=False, **options))


def chat(rows):
    return sum(tokens_of(row["messages"]) for row in rows)


def preference(rows):
    return sum(tokens_of(row[side]) for row in rows for side in ("chosen", "rejected"))


JOBS = {"chat": chat, "preference": preference}


def work(span):
    with open(path, "rb") as file:
        file.seek(span[0])
        if span[0] > 0:
            file.readline()
        rows = []
        while file.tell() <= span[1] and (line := file.readline()):
            rows.append(json.loads(line))
    return len(rows), JOBS[job](rows)


size, step = os.path.getsize(path), 1 << 20
with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
    counts = pool.map(work, [(start, start + step) for start in range(0, size, step)], chunksize=1)
print("RESULT", json.dumps({"rows": sum(rows for rows, _ in counts), "tokens": sum(tokens for _, tokens in counts)}))
