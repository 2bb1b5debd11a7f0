"""Trains the three sample tokenizers on the two sample texts. Needs `pip install tokenizers`."""

import json
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

HERE = Path(__file__).parent


def texts(*languages: str) -> list[str]:
    lines = [line for name in languages for line in (HERE / f"{name}.jsonl").read_text("utf-8").splitlines()]
    return [json.loads(line)["text"] for line in lines]


def byte_level(size: int, corpus: list[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=["<|pad|>", "<|endoftext|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
    )
    tokenizer.train_from_iterator(corpus, trainer)
    return tokenizer


def uncased(size: int, corpus: list[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.train_from_iterator(corpus, trainers.WordPieceTrainer(vocab_size=size, special_tokens=["[PAD]", "[UNK]"]))
    return tokenizer


def save(name: str, tokenizer: Tokenizer, config: dict[str, str]) -> None:
    folder = HERE / name
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n")


if __name__ == "__main__":
    special = {"eos_token": "<|endoftext|>", "pad_token": "<|pad|>"}
    save("tokenizer", byte_level(1400, texts("en", "ko")), special)
    save("previous", byte_level(600, texts("en")), special)
    save("uncased", uncased(600, texts("en")), {"unk_token": "[UNK]", "pad_token": "[PAD]"})
