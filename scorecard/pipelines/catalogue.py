"""Lists the set-ups. A function whose docstring begins "Wrong: " is a mistake in the sound set-up above it."""

import ast
from pathlib import Path

ALL = {"maxLength": 1024, "loss": "all"}
ASSISTANT = {"maxLength": 1024, "loss": "assistant"}
COMPLETION = {"maxLength": 1024, "loss": "completion"}
SPLIT = {"packedLength": 256, "loss": "all"}
PAIRS = {"maxLength": 1024}
WINDOWS = {"packedLength": 128}
SHARDS = {"packedLength": 129}

# For each file its pipeline, and for each sound set-up its model, its data, and what its author would say of it.
SOUND = {
    ("sft_options.py", "sft"): {
        "padded": ("qwen", "chats.*", ALL),
        "assistant_only": ("qwen", "chats.*", ASSISTANT),
        "left_padded": ("qwen", "chats.*", ASSISTANT),
        "padding_free": ("qwen", "chats.*", {"loss": "assistant"}),
        "packed": ("qwen", "chats.*", {**ASSISTANT, "packedLength": 1024}),
        "packed_and_split": ("qwen", "chats.*", SPLIT),
        "wrapped": ("qwen", "chats.*", SPLIT),
        "even_batches": ("mistral-instruct", "chats.*", {**ALL, "dropLast": True}),
        "system_prompts": ("llama3", "instructions.*", ALL),
        "tool_calls": ("qwen", "tools.*", ASSISTANT),
        "reasoning": ("qwen3", "reasoning.*", ASSISTANT),
        "last_turns": ("llama3", "last-turns.*", COMPLETION),
        "completions": ("mistral", "completions.*", COMPLETION),
        "korean_text": ("polyglot", "korean.*", {**ALL, "packedLength": 1024}),
        "several_files": ("qwen", "chats.* instructions.*", ALL),
    },
    ("sft_by_hand.py", "sft"): {"rendered": ("llama3", "chats.*", ALL), "masked": ("llama3", "chats.*", ASSISTANT)},
    ("preference.py", "dpo"): {
        "chat_pairs": ("qwen", "chat-pairs.*", PAIRS),
        "even_pairs": ("mistral-instruct", "chat-pairs.*", {**PAIRS, "dropLast": True}),
        "implicit_prompts": ("llama3", "implicit-pairs.*", PAIRS),
        "plain_pairs": ("mistral", "pairs.*", PAIRS),
    },
    ("trove.py", "datatrove"): {
        "shards": ("neox", "crawl/*", SHARDS),
        "shuffled_chunks": ("neox", "crawl/*", SHARDS),
        "with_bos": ("mistral", "crawl/*", SHARDS),
        "shifted_with_positions": ("neox", "crawl/*", {**WINDOWS, "loaderShiftsLabels": True}),
        "merged": ("neox", "crawl/*", SHARDS),
    },
    ("streamed.py", "streaming"): {
        "split_by_file": ("neox", "web/*", {}),
        "two_workers": ("neox", "web/*", {}),
        "split_by_row": ("neox", "books/*", {}),
        "korean": ("polyglot", "korean.*", {}),
        "grouped": ("gpt2", "web/*", WINDOWS),
        "grouped_then_split": ("gpt2", "web/*", WINDOWS),
    },
    ("stateful.py", "torchdata"): {
        "sampled": ("neox", "web/*", {}),
        "streamed": ("neox", "web/*", {}),
        "iterated": ("neox", "web/*", {}),
        "packed": ("neox", "web/*", WINDOWS),
    },
}


def setups(work: Path):
    # The files are parsed, because importing them would import TRL.
    for (file, pipeline), sound in SOUND.items():
        for function in ast.parse((work / file).read_text(encoding="utf-8")).body:
            if not isinstance(function, ast.FunctionDef):
                continue
            _, is_mistake, wrong = (ast.get_docstring(function) or "").partition("Wrong: ")
            if function.name in sound:
                twin = function.name
            elif not is_mistake:
                continue
            model, patterns, facts = sound[twin]
            files = sorted(path for pattern in patterns.split() for path in work.glob(f"data/{pattern}"))
            yield {
                "name": f"{pipeline}/{function.name}",
                "pipeline": pipeline,
                **({"wrong": wrong, "twin": f"{pipeline}/{twin}"} if is_mistake else {}),
                "model": f"models/{model}",
                "data": [path.relative_to(work).as_posix() for path in files],
                "loader": f"{file}:{function.name}",
                "facts": facts,
            }
