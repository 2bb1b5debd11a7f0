import json
import sys
import time

from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
start = time.perf_counter()
rows = tokens = 0
with open(sys.argv[2], encoding="utf-8") as file:
    for line in file:
        rows += 1
        tokens += len(tokenizer.apply_chat_template(json.loads(line)["messages"], tokenize=True, return_dict=False))
print("RESULT", json.dumps({"rows": rows, "tokens": tokens, "seconds": time.perf_counter() - start}))
