"""Writes a shard from copies of a real one, or checks it with NumPy: index, range, document ends, empty documents."""

import json
import os
import struct
import sys
import time

import numpy as np

SAMPLE = "../shared/data/formats/megatron/meg-gpt2-openwebtext_text_document"
COPIES, SIZE, EOS, STEP = 150, 5000, 4999, 1 << 20
action, path, dtype = sys.argv[1], sys.argv[2], np.dtype(sys.argv[3])
idx = path[:-3] + "idx"


def write():
    ids = np.fromfile(f"{SAMPLE}.bin", "<u2").astype(dtype)
    lengths = np.tile(np.fromfile(f"{SAMPLE}.idx", "<i4", 1000, offset=34), COPIES)
    ends = np.cumsum(lengths, dtype="<i8")
    with open(path, "wb") as file:
        if path.endswith(".npy"):
            header = {"descr": dtype.str, "fortran_order": False, "shape": (len(ids) * COPIES,)}
            np.lib.format.write_array_header_1_0(file, header)
        for _ in range(COPIES):
            file.write(ids.tobytes())
    if path.endswith(".ds"):
        ends.tofile(f"{path}.index")
    elif path.endswith(".bin") and "bare" not in path:
        with open(idx, "wb") as file:
            code = 8 if dtype == "uint16" else 4
            file.write(b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, code, len(ends), len(ends) + 1))
            for column in (lengths, (ends - lengths) * dtype.itemsize, np.arange(len(ends) + 1)):
                file.write(column.tobytes())


def check():
    start = time.perf_counter()
    ids = np.load(path, mmap_mode="r") if path.endswith(".npy") else np.memmap(path, dtype, "r")
    ids, ends, documents = np.asarray(ids), None, 0
    if path.endswith(".ds"):
        ends = np.fromfile(f"{path}.index", "<i8")
    elif os.path.exists(idx):
        count, marks = np.fromfile(idx, "<i8", 2, offset=18)
        lengths = np.fromfile(idx, "<i4", count, offset=34)
        ends = np.cumsum(lengths, dtype="<i8")
        assert (np.fromfile(idx, "<i8", count, offset=34 + 4 * count) == (ends - lengths) * dtype.itemsize).all()
        ends = ends[np.fromfile(idx, "<i8", marks, offset=34 + 12 * count)[1:] - 1]
    if ends is not None:
        assert ends[-1] == len(ids) and (np.diff(ends, prepend=0) > 1).all() and (ids[ends - 1] == EOS).all()
        documents = len(ends)
    for at in range(0, len(ids), STEP):
        piece = ids[at : at + STEP]
        assert piece.max() < SIZE and (dtype.kind == "u" or piece.min() >= 0)
        if ends is None:
            found = np.flatnonzero(piece == EOS)
            assert (np.diff(found) > 1).all()
            documents += len(found)
    return {"tokens": len(ids), "documents": documents, "seconds": time.perf_counter() - start}


print("RESULT", json.dumps(write() if action == "write" else check()))
