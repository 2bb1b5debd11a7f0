"""Writes the same documents with each real library. Run by shard-writers.test.ts."""

import importlib.util
import json
import os
import pickle
import sys
import types
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from datasets import Dataset, DatasetDict
from datatrove.pipeline.tokens.tokenizer import TokenizedFile
from safetensors.numpy import save_file

# The package's own __init__ imports torchvision and every cloud client. Its writer needs none of them.
root = importlib.util.find_spec("streaming").submodule_search_locations[0]
for name, path in [("streaming", root), ("streaming.base", f"{root}/base")]:
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [path]
MDSWriter = importlib.import_module("streaming.base.format.mds.writer").MDSWriter

os.chdir(sys.argv[1])
documents = json.load(sys.stdin)
flat = np.concatenate(documents)
matrix = flat.reshape(-1, 8)

for dtype in ["<u2", "<i2", "<u4", "<i4", "<i8", "<u8", ">u2", ">i4", ">i8", "<f2", "<f4", "<f8"]:
    np.save(f"{'big' if dtype[0] == '>' else 'little'}-{dtype[1:]}.npy", flat.astype(dtype))
for major in [2, 3]:
    with open(f"version-{major}.npy", "wb") as file:
        np.lib.format.write_array(file, flat, version=(major, 0))
np.save("matrix.npy", matrix)
np.save("fortran.npy", np.asfortranarray(flat.reshape(-1, 3, 8)))
np.save("objects.npy", np.array(documents, dtype=object))
np.savez("unnamed.npz", flat)
np.savez("stored.npz", labels=matrix, input_ids=matrix, source=np.array(["a", "b"]))
np.savez_compressed("deflated.npz", x=matrix[:, :-1], y=matrix[:, 1:], step=3)
np.savez_compressed("packed.npz", tokens=flat.astype("<u2"))
np.savez_compressed("odd-names.npz", **{"../é": flat > 9, "input_ids": flat})
limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 100
np.savez("zip64.npz", mask=flat > 9, input_ids=flat)
np.savez_compressed("packed-zip64.npz", mask=flat > 9, input_ids=flat)
zipfile.ZIP64_LIMIT = limit
save_file({"input_ids": matrix, "attention_mask": matrix > 0, "labels": matrix}, "a.safetensors", {"by": "test"})
save_file({"tokens": flat.astype("uint16")}, "b.safetensors")
with open("a.pkl", "wb") as file:
    pickle.dump(documents, file)

torch.save(torch.tensor(flat), "a.pt")
torch.save(torch.tensor(flat), "torch.bin")
torch.save(torch.tensor(flat), "old-torch.bin", _use_new_zipfile_serialization=False)

for size in [2, 4]:
    file = TokenizedFile(f"trove-{size}", "0.ds", save_loss_metadata=True, save_final_metadata=True, token_size=size)
    for ids in documents:
        file.write(ids, np.array(ids) % 2)
    file.close()


def mds(name, encoding, rows, **options):
    columns = {"id": "int", "text": "str", "tokens": encoding, "url": "str"}
    with MDSWriter(out=name, columns=columns, **options) as writer:
        for i, row in enumerate(rows):
            writer.write({"id": i, "text": "é" * i, "tokens": row, "url": "u"})


arrays = [np.array(ids, dtype="int32") for ids in documents]
for compression in ["zstd", "gz", "br", "bz2", "snappy"]:
    mds(f"mds-{compression}", "ndarray:int32", arrays, compression=compression)
for algorithm in ["sha1", "sha3_256", "blake2b", "xxh32", "xxh64"]:
    mds(f"mds-{algorithm}", "ndarray:int32", arrays, hashes=[algorithm])
mds("mds-any", "ndarray", [ids.astype(["uint16", "int64"][i % 2]) for i, ids in enumerate(arrays)])
mds("mds-fixed", "ndarray:int64:8", matrix)
mds("mds-json", "json", documents)
mds("mds-bytes", "bytes", [row.tobytes() for row in matrix])
mds("mds-pkl", "pkl", documents)
mds("mds-several", "ndarray:int32", arrays, size_limit=2048)

rows = {"text": ["a"] * len(documents), "input_ids": documents, "labels": documents}
DatasetDict(train=Dataset.from_dict(rows), test=Dataset.from_dict(rows).take(1)).save_to_disk("saved")
pq.write_table(pa.table(rows), "a.parquet", row_group_size=7)
Dataset.from_dict(rows).to_json("a.jsonl")
for name, lists in [
    ("uint16", pa.array(documents, pa.list_(pa.uint16()))),
    ("int64", pa.array(documents, pa.large_list(pa.int64()))),
    ("binary", pa.array([b"ab"])),
    ("null", pa.array([[5, 1], [5, None]])),
]:
    table = pa.table({"input_ids": lists})
    with pa.ipc.new_file(f"{name}.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=7)
