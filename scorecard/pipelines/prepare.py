"""prepare.py WORK_FOLDER SEED writes a project there: models, data, the pipelines' scripts, and setups.json."""

import gzip
import importlib.util
import json
import random
import re
import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from catalogue import SOUND, setups
from tokenizers import Regex, Tokenizer, pre_tokenizers, processors

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[2] / "shared/data"
TRL_TEMPLATES = Path(importlib.util.find_spec("trl").origin).parent / "chat_templates"

END = "<|endoftext|>"
QWEN = {"eos_token": "<|im_end|>", "pad_token": END}
MISTRAL = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
LLAMA = {"bos_token": "<|begin_of_text|>", "eos_token": "<|eot_id|>"}
# Each model's vocabulary, special tokens and template. Qwen and Llama 3 borrow a smaller vocabulary.
MODELS = {
    "qwen": ("smollm2", QWEN, "qwen2_5"),
    "qwen3": ("smollm2", QWEN, "qwen3"),
    "llama3": ("gpt2", LLAMA, "llama3"),
    "mistral-instruct": ("mistral-v0.1", MISTRAL, "mistral"),
    "mistral": ("mistral-v0.1", MISTRAL, None),
    "gpt2": ("gpt2", {"eos_token": END}, None),
    "neox": ("gpt-neox", {"eos_token": END, "pad_token": "<|padding|>"}, None),
    "polyglot": ("polyglot-ko", {"eos_token": END, "pad_token": "<|pad|>"}, None),
}
SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}


def write_model(folder: Path, vocabulary: str, special: dict, template):
    tokenizer = Tokenizer.from_file(str(DATA / "tokenizers" / vocabulary / "tokenizer.json"))
    if special is QWEN:
        tokenizer.add_tokens(["<tool_call>", "</tool_call>", "<think>", "</think>"])
    if special is LLAMA:
        tokenizer.add_special_tokens([*LLAMA.values(), "<|start_header_id|>", "<|end_header_id|>"])
        # Llama 3 keeps the line breaks after a header together. GPT-2's rule would part them before a word.
        rule = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s*\n|\s+(?!\S)|\s+"
        words = pre_tokenizers.Split(Regex(rule), "isolated")
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, pre_tokenizers.ByteLevel(False, use_regex=False)])
        bos = LLAMA["bos_token"]
        tokenizer.post_processor = processors.TemplateProcessing(f"{bos} $A", None, [(bos, tokenizer.token_to_id(bos))])
    ids = {f"{key}_id": tokenizer.token_to_id(special.get(key, "")) for key in ("bos_token", "eos_token", "pad_token")}
    config = {"model_type": "llama", "vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": 4096}
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    write_json(folder / "config.json", {**config, **SIZES, **ids})
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast", **special})
    if template:
        shutil.copy(TRL_TEMPLATES / f"{template}.jinja", folder / "chat_template.jinja")


def write_json(path: Path, value):
    path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def write_rows(path: Path, rows: list[dict]):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    else:
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")


def read(name: str) -> list[dict]:
    with (gzip.open if name.endswith(".gz") else open)(DATA / name, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def turn(role: str, content: str, **more) -> dict:
    return {"role": role, "content": content.strip(), **more}


def exchanges(question: dict, before=()):
    """Each point in a tree of Open Assistant where the assistant speaks: the turns so far, and its replies by rank."""
    prompt = [*before, turn("user", question["text"])]
    replies = sorted(question["replies"], key=lambda reply: reply.get("rank", 99))
    if replies:
        yield prompt, [turn("assistant", reply["text"]) for reply in replies]
    for reply in replies:
        for following in reply["replies"]:
            yield from exchanges(following, [*prompt, turn("assistant", reply["text"])])


def with_few_tools(row: dict, rng: random.Random) -> dict:
    system, user, answer = row["messages"]
    call = answer["tool_calls"][0]["function"]
    others = rng.sample([tool for tool in row["tools"] if tool["function"]["name"] != call["name"]], 2)
    tools = [tool for tool in row["tools"] if tool in others or tool["function"]["name"] == call["name"]]
    calls = [{"type": "function", "function": {"name": call["name"], "arguments": json.loads(call["arguments"])}}]
    return {"messages": [system, user, turn("assistant", "", tool_calls=calls)], "tools": tools}


def with_reasoning(row: dict) -> dict:
    steps, answer = re.sub("<<.*?>>", "", row["answer"]).split("\n#### ")
    reply = turn("assistant", f"The answer is {answer}.", reasoning_content=steps)
    return {"messages": [turn("user", row["question"]), reply]}


def data_files(rng: random.Random) -> dict[str, list[dict]]:
    counter = Tokenizer.from_file(str(DATA / "tokenizers/mistral-v0.1/tokenizer.json"))

    def fits(*turns):
        # The margin under 1,024 is for templates, and for the other tokenizers.
        return len(counter.encode("".join(each["content"] for each in turns))) < 760

    def one_from_each_tree(count, usable):
        options = [[each for each in exchanges(tree["prompt"]) if usable(*each)] for tree in trees]
        return [rng.choice(found) for found in rng.sample([found for found in options if found], count)]

    def texts(name, count, shortest, longest):
        found = dict.fromkeys(row["text"].strip() for row in read(name))
        return [{"text": text} for text in rng.sample([t for t in found if shortest < len(t) < longest], count)]

    trees = read("chat/oasst-trees.jsonl")
    chats = one_from_each_tree(70, lambda prompt, replies: fits(*prompt, replies[0]))
    ranked = one_from_each_tree(70, lambda p, r: r[0] != r[-1] and fits(*p, r[0]) and fits(*p, r[-1]))
    pairs = [(prompt, replies[:1], replies[-1:]) for prompt, replies in ranked]
    plain = [row for row in read("preference/oasst-pairs.jsonl") if max(map(len, row.values())) < 1600]
    tasks = [row for row in read("chat/self-instruct-seed.jsonl") if row["input"] and len(json.dumps(row)) < 1800]
    tasks = rng.sample(tasks, 80)
    roles = {"system": "instruction", "user": "input", "assistant": "output"}
    sums = pq.read_table(DATA / "formats/hf-datasets/gsm8k-test.parquet")["extra_info"].to_pylist()
    sentences = [row["text"] for row in texts("text/ko/news.jsonl.gz", 320, 30, 200)]
    web = texts("text/en/c4-sample.jsonl.gz", 96, 200, 2000)
    return {
        "chats.jsonl": [{"messages": [*prompt, replies[0]]} for prompt, replies in chats],
        "last-turns.jsonl": [{"prompt": prompt, "completion": replies[:1]} for prompt, replies in chats],
        "instructions.jsonl": [{"messages": [turn(role, row[key]) for role, key in roles.items()]} for row in tasks],
        "completions.jsonl": [
            {"prompt": f"{row['instruction']}\n{row['input'].strip()}\n", "completion": row["output"].strip()}
            for row in tasks
        ],
        "tools.jsonl": [with_few_tools(row, rng) for row in rng.sample(read("chat/drone_training.jsonl"), 60)],
        "reasoning.jsonl": [with_reasoning(row) for row in rng.sample(sums, 64)],
        "chat-pairs.jsonl": [{"prompt": p, "chosen": best, "rejected": worst} for p, best, worst in pairs],
        "implicit-pairs.jsonl": [{"chosen": p + best, "rejected": p + worst} for p, best, worst in pairs],
        "pairs.jsonl": [{**row, "prompt": row["prompt"].strip() + "\n"} for row in rng.sample(plain, 64)],
        "korean.jsonl": [{"text": " ".join(sentences[at::80])} for at in range(80)],
        "books/darwin.jsonl": texts("text/en/origin-of-species.jsonl.gz", 72, 300, 1500),
        "books/melville.jsonl": texts("text/en/moby-dick.jsonl.gz", 24, 300, 1500),
        **{f"web/part-{part}.jsonl": web[part::4] for part in range(4)},
        **{f"crawl/part-{part}.parquet": web[part::4] for part in range(4)},
    }


def prepare(work: Path, seed: int):
    (work / "scratch").mkdir(parents=True, exist_ok=True)
    for name, model in MODELS.items():
        write_model(work / "models" / name, *model)
    for name, rows in data_files(random.Random(seed)).items():
        write_rows(work / "data" / name, rows)
    for file in ["common.py", "tuning.py", *(file for file, _ in SOUND)]:
        shutil.copy(HERE / file, work)
    write_json(work / "setups.json", list(setups(work)))


if __name__ == "__main__":
    prepare(Path(sys.argv[1]), int(sys.argv[2]))
