"""verify.py WORK_FOLDER [PATTERN] runs the set-ups, and fails if a mistake gives the trainer what its twin does."""

import importlib
import inspect
import json
import multiprocessing
import os
import pickle
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from torchdata.stateful_dataloader import StatefulDataLoader

STEPS_BEFORE_RESUME = 3


def plain(batches) -> list[dict]:
    return [{key: value.tolist() for key, value in batch.items() if hasattr(value, "tolist")} for batch in batches]


def read(make, options: dict, state=None):
    """The batches to the end of the epoch, and the loader's state after the first few."""
    loader = make(**options)
    if state:
        loader.load_state_dict(pickle.loads(state))
    batches = iter(loader)
    first = plain(islice(batches, STEPS_BEFORE_RESUME))
    # Accelerate's loaders have a state_dict too, but it raises unless they wrap a StatefulDataLoader.
    saved = pickle.dumps(loader.state_dict()) if isinstance(loader, StatefulDataLoader) else None
    return first + plain(batches), saved


def read_in_fork(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(read, *arguments).result()


def observe(loader: str) -> dict[str, list[dict]]:
    file, name = loader.split(":")
    make = getattr(importlib.import_module(Path(file).stem), name)
    parameters = inspect.signature(make).parameters
    batches, state = read_in_fork(make, {})
    runs = {"alone": batches}
    if "rank" in parameters:
        runs |= {f"rank {rank}": read_in_fork(make, {"rank": rank, "ranks": 2})[0] for rank in range(2)}
    if "epoch" in parameters:
        runs["next epoch"] = read_in_fork(make, {"epoch": 1})[0]
    if state:
        runs["resumed"] = batches[:STEPS_BEFORE_RESUME] + read_in_fork(make, {}, state)[0]
    return runs


def verify(pattern: str) -> bool:
    seen, passed = {}, True
    setups = json.loads(Path("setups.json").read_text(encoding="utf-8"))
    twins = {setup.get("twin") for setup in setups if re.search(pattern, setup["name"])}
    for setup in setups:
        if setup["name"] not in twins and not re.search(pattern, setup["name"]):
            continue
        runs = seen[setup["name"]] = observe(setup["loader"])
        if "twin" in setup:
            changed = [run for run in runs if runs[run] != seen[setup["twin"]][run]]
            good, note = bool(changed), f"differs from its twin in: {', '.join(changed)}"
        else:
            steps = {run: len(batches) for run, batches in runs.items()}
            good = runs.get("resumed", runs["alone"]) == runs["alone"] != runs.get("next epoch") and steps.get(
                "rank 0"
            ) == steps.get("rank 1")
            note = f"steps: {steps}"
        passed &= good
        print("ok  " if good else "FAIL", setup["name"], note, flush=True)
    return passed


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    sys.path.insert(0, os.getcwd())
    sys.exit(not verify(sys.argv[2] if len(sys.argv) > 2 else ""))
