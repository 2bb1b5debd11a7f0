"""Exports as llama.cpp's converter makes them, and the programs that serve them."""

import json
from pathlib import Path

import gguf
import llama_cpp
import mistral_common
import sentencepiece
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

MISTRAL = Path(mistral_common.__file__).parent / "data"
KIND = gguf.TokenType


def export(folder, path, pre=None, kinds=None, eos=None, add_bos=None, space=None):
    """The gguf package takes the merges, the special tokens and the template from the folder."""
    folder = Path(folder)
    writer = gguf.GGUFWriter(path, "llama")
    if pre is None:
        model = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))
        ids = range(model.vocab_size())
        tokens = [model.id_to_piece(id) for id in ids]
        tests = {KIND.UNKNOWN: model.is_unknown, KIND.CONTROL: model.is_control, KIND.BYTE: model.is_byte}
        types = [next((kind for kind, test in tests.items() if test(id)), KIND.NORMAL) for id in ids]
        writer.add_tokenizer_model("llama")
        if space is not None:
            writer.add_add_space_prefix(space)
        writer.add_token_scores([model.get_score(id) for id in ids])
    else:
        own = json.loads((folder / "tokenizer.json").read_text())
        found = {id: (token, KIND.NORMAL) for token, id in own["model"]["vocab"].items()}
        for token in own["added_tokens"]:
            found[token["id"]] = (token["content"], KIND.CONTROL if token["special"] else KIND.USER_DEFINED)
        rows = [found.get(id, (f"[PAD{id}]", KIND.UNUSED)) for id in range(len(found) + 7)]
        tokens, types = [token for token, _ in rows], [kind for _, kind in rows]
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(pre)
    for token, kind in (kinds or {}).items():
        types[tokens.index(token)] = KIND[kind]
    writer.add_token_list(tokens)
    writer.add_token_types(types)

    special = gguf.SpecialVocab(folder, load_merges=pre is not None)
    if eos is not None:
        special.special_token_ids["eos"] = eos
    if add_bos is not None:
        special.add_special_token["bos"] = add_bos
    special.add_to_gguf(writer, quiet=True)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return str(path)


def llama(path):
    return llama_cpp.Llama(path, vocab_only=True, verbose=False)


def llama_ids(path, texts, special=False):
    model = llama(path)
    return [model.tokenize(text.encode(), add_bos=special, special=True) for text in texts]


def llama_stops(path):
    model = llama(path)
    vocabulary = llama_cpp.llama_model_get_vocab(model.model)
    return [id for id in range(model.n_vocab()) if llama_cpp.llama_vocab_is_eog(vocabulary, id)]


def mistral(name="tekken_240911.json"):
    return MistralTokenizer.from_file(MISTRAL / name)
