"""One face for the tokenizers of each library. They are told apart by what they can do."""

from __future__ import annotations

import ctypes
import importlib
import itertools
from pathlib import Path
from typing import Any

ROLES = ("bos", "eos", "pad", "unk")


class Plain:
    """Anything with encode and decode."""

    def __init__(self, own: Any) -> None:
        self.own = own

    def describe(self) -> dict[str, Any]:
        return {}

    def encode(self, texts: list[str], special: bool) -> list[list[int]]:
        # tiktoken refuses the text of a special token, unless it is told.
        told = {"allowed_special": "all"} if hasattr(self.own, "special_tokens_set") else {}
        return [self.own.encode(text, **told) for text in texts]

    def decode(self, ids: list[int]) -> str:
        text = self.own.decode(ids)
        if not isinstance(text, (str, bytes)):
            raise TypeError(f"it returned {type(text).__name__}, not text")
        return text if isinstance(text, str) else text.decode(errors="replace")

    def prompt(self, messages: list[Any], tools: list[Any] | None, variables: dict[str, Any]) -> list[int]:
        raise NotImplementedError


class Rust(Plain):
    """A Tokenizer of the library tokenizers."""

    def __init__(self, own: Any) -> None:
        super().__init__(own)
        own.no_truncation()
        own.no_padding()

    def describe(self) -> dict[str, Any]:
        added = self.own.get_added_tokens_decoder()
        return {
            "vocabulary": list(self.own.get_vocab().items()),
            "definition": self.own.to_str(),
            "added": list(added),
            "special": [id for id, token in added.items() if token.special],
        }

    def encode(self, texts: list[str], special: bool) -> list[list[int]]:
        return [each.ids for each in self.own.encode_batch(texts, add_special_tokens=special)]

    def decode(self, ids: list[int]) -> str:
        return str(self.own.decode(ids, skip_special_tokens=False))


class Transformers(Plain):
    def describe(self) -> dict[str, Any]:
        own = self.own
        added = own.added_tokens_decoder
        backend = getattr(own, "backend_tokenizer", None)
        named = {name: token for name, token in own.special_tokens_map.items() if isinstance(token, str)}
        folder = Path(own.name_or_path)
        return {
            "vocabulary": [(token, id) for token, id in own.get_vocab().items() if isinstance(token, str)],
            "definition": backend.to_str() if backend else None,
            "added": list(added),
            "special": [*own.all_special_ids, *(id for id, token in added.items() if token.special)],
            "roles": {role: getattr(own, f"{role}_token_id") for role in ROLES},
            "hidesSpecial": bool(getattr(own, "split_special_tokens", False)),
            "settings": {**named, "model_max_length": min(own.model_max_length, 2**31)},
            "templates": own.chat_template,
            "prompts": bool(own.chat_template),
            "folder": str(folder.resolve()) if own.name_or_path and folder.is_dir() else None,
        }

    def encode(self, texts: list[str], special: bool) -> list[list[int]]:
        return list(
            self.own(texts, add_special_tokens=special, return_attention_mask=False, verbose=False)["input_ids"]
        )

    def decode(self, ids: list[int]) -> str:
        return str(self.own.decode(ids, clean_up_tokenization_spaces=False))

    def prompt(self, messages: list[Any], tools: list[Any] | None, variables: dict[str, Any]) -> list[int]:
        options = {"tools": tools, "add_generation_prompt": True, "tokenize": True, "return_dict": False}
        return list(self.own.apply_chat_template(messages, **options, **variables))


class LlamaCpp(Plain):
    def __init__(self, own: Any) -> None:
        super().__init__(own)
        self.library = importlib.import_module("llama_cpp")
        self.vocabulary = self.library.llama_model_get_vocab(own.model)
        self.piece = ctypes.create_string_buffer(2**16)
        self.adds_space = self.spell(self.encode(["a"], False)[0]) == b" a"

    def describe(self) -> dict[str, Any]:
        ids = range(self.own.n_vocab())
        stops = [id for id in ids if self.library.llama_vocab_is_eog(self.vocabulary, id)]
        return {"gguf": str(Path(self.own.model_path).resolve()), "stops": stops}

    def encode(self, texts: list[str], special: bool) -> list[list[int]]:
        return [self.own.tokenize(text.encode(), add_bos=special, special=True) for text in texts]

    def decode(self, ids: list[int]) -> str:
        text = self.spell(ids)
        return (text.removeprefix(b" ") if self.adds_space else text).decode(errors="replace")

    def spell(self, ids: list[int]) -> bytes:
        """Its own detokenize drops a token of over 32 bytes."""
        write, piece = self.library.llama_token_to_piece, self.piece
        return b"".join(ctypes.string_at(piece, write(self.vocabulary, id, piece, len(piece), 0, True)) for id in ids)


class Mistral(Plain):
    """A MistralTokenizer, or only the Tekkenizer or SentencePieceTokenizer in one."""

    def __init__(self, own: Any) -> None:
        self.chat = own if hasattr(own, "instruct_tokenizer") else None
        super().__init__(own.instruct_tokenizer.tokenizer if self.chat else own)
        self.special = set(self.own.special_ids)
        self.is_tekken = hasattr(self.own, "id_to_byte_piece")

    def describe(self) -> dict[str, Any]:
        own, special = self.own, self.special
        return {
            "vocabulary": [
                (
                    own.id_to_byte_piece(id).decode("latin-1")
                    if self.is_tekken and id not in special
                    else own.id_to_piece(id),
                    id,
                )
                for id in range(own.n_words)
            ],
            "inBytes": self.is_tekken,
            "special": sorted(special),
            "roles": {role: getattr(own, f"{role}_id") for role in ROLES},
            "hidesSpecial": True,
            "prompts": self.chat is not None,
        }

    def encode(self, texts: list[str], special: bool) -> list[list[int]]:
        return [self.own.encode(text, bos=special, eos=False) for text in texts]

    def decode(self, ids: list[int]) -> str:
        """Its own decode leaves out special tokens."""
        runs = itertools.groupby(ids, self.special.__contains__)
        return "".join(
            "".join(map(self.own.id_to_piece, run)) if is_special else self.own.decode(list(run))
            for is_special, run in runs
        )

    def prompt(self, messages: list[Any], tools: list[Any] | None, variables: dict[str, Any]) -> list[int]:
        request = importlib.import_module("mistral_common.protocol.instruct.request").ChatCompletionRequest
        return (
            list(self.chat.encode_chat_completion(request.from_openai(messages, tools=tools)).tokens)
            if self.chat
            else []
        )


SIGNS = (
    (Mistral, ("instruct_tokenizer",)),
    (Mistral, ("n_words", "special_ids", "id_to_piece")),
    (Transformers, ("get_vocab", "batch_decode", "added_tokens_decoder")),
    (LlamaCpp, ("tokenize", "detokenize", "model_path")),
    (Rust, ("encode_batch", "to_str")),
)


def adapt(made: Any) -> Plain | None:
    """A processor of transformers, and its wrapper of mistral-common, hold the tokenizer."""
    is_wrapper = hasattr(made, "apply_chat_template") and hasattr(made, "tokenizer")
    for each in [made.tokenizer, made] if is_wrapper else [made]:
        for adapter, names in SIGNS:
            if all(hasattr(each, name) for name in names):
                return adapter(each)
    return Plain(made) if hasattr(made, "encode") and hasattr(made, "decode") else None
