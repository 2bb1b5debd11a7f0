"""Writes the tokenizer of a GGUF again with 4 GB of weights, and times llama-cpp-python on that file."""

import json
import sys
import time

import gguf
import llama_cpp
import numpy

source, path = sys.argv[1:]
writer = gguf.GGUFWriter(path, "llama")
for key, field in gguf.GGUFReader(source).fields.items():
    if key.startswith("tokenizer."):
        writer.add_key_value(key, field.contents(), field.types[0], field.types[-1])
weights = numpy.ones(2**23, numpy.float16)
for layer in range(256):
    writer.add_tensor(f"blk.{layer}.attn_q.weight", weights)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()

start = time.perf_counter()
try:
    llama_cpp.Llama(path, vocab_only=True, verbose=False).tokenize(b"Hello")
    seconds = time.perf_counter() - start
except ValueError:
    seconds = None
print("RESULT", json.dumps({"seconds": seconds}))
