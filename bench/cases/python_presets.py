"""The job in Python that is nearest to a preset, with a process on each core. It checks nothing."""

import hashlib
import json
import multiprocessing
import os
import sys

os.environ["TOKENIZERS_PARALLELISM"] = "false"
job, path, folder = sys.argv[1:]
if job != "hash":
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)


def tokens_of(messages, **options):
    return len(tokenizer.apply_chat_template(messages, tokenize=True, return_dict=False, **options))


def chat(rows):
    return sum(tokens_of(row["messages"]) for row in rows)


def preference(rows):
    return sum(tokens_of(row[side]) for row in rows for side in ("chosen", "rejected"))


def prompts(rows):
    return sum(tokens_of(row["prompt"], add_generation_prompt=True) for row in rows)


def questions(rows):
    texts = [f"{row['ctxs'][0]['text']}\n\n{row['question']} {row['answers'][0]}" for row in rows]
    return sum(map(len, tokenizer(texts)["input_ids"])) if texts else 0


def round_trip(rows):
    ids = tokenizer([row["text"] for row in rows])["input_ids"] if rows else []
    return sum(row["text"] == text for row, text in zip(rows, tokenizer.batch_decode(ids)))


def hashes(rows):
    return len({hashlib.md5(json.dumps(row, sort_keys=True).encode()).digest() for row in rows})


JOBS = {
    "chat": chat,
    "preference": preference,
    "prompts": prompts,
    "questions": questions,
    "round_trip": round_trip,
    "hash": hashes,
}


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
print("RESULT", json.dumps({"rows": sum(rows for rows, _ in counts)}))
