"""Tiny real models of transformers, and losses as people write them, sound and not."""

import tempfile

import torch
import transformers
from torch.nn.functional import cross_entropy

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "max_position_embeddings": 2048,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
OWN_SIZES = {
    "t5": {"d_model": 32, "d_ff": 32, "d_kv": 16, "num_layers": 2, "num_heads": 2, "decoder_start_token_id": 0}
}


def make(kind="llama", head="CausalLM", attention="sdpa", dtype="float32", loss=None, vocabulary=500, **settings):
    transformers.logging.set_verbosity_error()
    settings = {"vocab_size": vocabulary, "use_cache": False, **OWN_SIZES.get(kind, SIZES), **settings}
    config = transformers.AutoConfig.for_model(kind, **settings)
    maker = getattr(transformers, f"AutoModelFor{head}")
    model = maker.from_config(config, attn_implementation=attention, dtype=getattr(torch, dtype))
    return model if loss is None else (model, globals()[loss])


def pretrained(name, dtype="float32", loss=None):
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=getattr(torch, dtype), use_cache=False)
    return model if loss is None else (model, globals()[loss])


def sft_trainer(tokenizer, options=None, **settings):
    import datasets
    import trl

    loaded = transformers.PreTrainedTokenizerFast.from_pretrained(tokenizer)
    config = trl.SFTConfig(tempfile.gettempdir(), use_cpu=True, report_to="none", **{"bf16": False, **(options or {})})
    data = datasets.Dataset.from_list([{"text": "A row."}])
    return trl.SFTTrainer(make(**settings), args=config, train_dataset=data, processing_class=loaded)


def dpo_trainer(tokenizer, **settings):
    import datasets
    import trl

    loaded = transformers.PreTrainedTokenizerFast.from_pretrained(tokenizer)
    config = trl.DPOConfig(tempfile.gettempdir(), use_cpu=True, report_to="none", bf16=False)
    data = datasets.Dataset.from_list([{"prompt": "Is it?", "chosen": " Yes.", "rejected": " No."}])
    return trl.DPOTrainer(make(**settings), make(**settings), args=config, train_dataset=data, processing_class=loaded)


def logits_of(model, batch):
    return model(**{name: value for name, value in batch.items() if name != "labels"}).logits.float()


def next_token(logits, labels, **settings):
    return cross_entropy(logits[:, :-1].flatten(0, 1), labels[:, 1:].flatten(), **settings)


def own(model, batch):
    return next_token(logits_of(model, batch), batch["labels"])


def summed(model, batch):
    return next_token(logits_of(model, batch), batch.pop("labels"), reduction="sum")


def smoothed(logits, labels):
    return next_token(logits.float(), labels, label_smoothing=0.1)


def with_z_loss(model, batch):
    logits = logits_of(model, batch)
    return next_token(logits, batch["labels"]) + 1e-4 * logits.logsumexp(-1).square().mean()


def by_rows(model, batch):
    each = next_token(logits_of(model, batch), batch["labels"], reduction="none").view(len(batch["labels"]), -1)
    return (each.sum(1) / (batch["labels"][:, 1:] != -100).sum(1)).mean()


def under_autocast(model, batch):
    with torch.autocast("cpu", torch.bfloat16):
        return model(**batch).loss


def accumulating_step(model, batch, optimizer):
    (model(**batch).loss / 4).backward()
    optimizer.step()
    optimizer.zero_grad()


def cutting_inputs(model, batch):
    logits = model(batch.input_ids[:, :-1], attention_mask=batch.attention_mask[:, :-1]).logits
    return cross_entropy(logits.transpose(1, 2), batch.labels[:, 1:])


def with_copied_logits(model, batch):
    """accelerate hands on a copy in float32, which is not in the graph of the loss."""
    with model.register_forward_hook(lambda _, __, out: {**out, "logits": out.logits.clone()}, prepend=True):
        return model(**batch)["loss"]


def masking_by_id(model, batch):
    return model(batch["input_ids"], attention_mask=batch["input_ids"] != 0, labels=batch["labels"]).loss


def fused(model, batch, shift=1):
    labels = batch.pop("labels")
    states = model.model(**batch).last_hidden_state
    return cross_entropy(
        (states[:, :-shift] @ model.lm_head.weight.t()).flatten(0, 1).float(), labels[:, shift:].flatten()
    )


def unshifted(model, batch):
    return cross_entropy(logits_of(model, batch).flatten(0, 1), batch["labels"].flatten())


def shifting_again(model, batch):
    return model(**{name: value[:, 1:] if name == "labels" else value[:, :-1] for name, value in batch.items()}).loss


def fused_shifting_again(model, batch):
    return fused(model, batch, shift=2)


def fused_on_other_rows(model, batch):
    labels = batch["labels"]
    return fused(model, {**batch, "labels": batch["input_ids"].roll(1, 0).where(labels >= 0, labels)})


def ignoring_eos(model, batch):
    return next_token(logits_of(model, batch), batch["labels"].masked_fill(batch["labels"] < 0, 2), ignore_index=2)


def ignoring_zero(model, batch):
    return next_token(logits_of(model, batch), batch["labels"], ignore_index=0)


def clamping(model, batch):
    return next_token(logits_of(model, batch), batch["labels"].clamp(min=0))


def on_ids(model, batch):
    return model(**{**batch, "labels": batch["input_ids"]}).loss


def after_softmax(model, batch):
    return next_token(logits_of(model, batch).softmax(-1), batch["labels"])


def over_all_positions(model, batch):
    return next_token(logits_of(model, batch), batch["labels"], reduction="none").mean()


def doubled(model, batch):
    return 2 * model(**batch).loss


def transposed_labels(model, batch):
    return cross_entropy(logits_of(model, batch)[:, :-1].flatten(0, 1), batch["labels"][:, 1:].t().flatten())


def without_mask(model, batch):
    return model(batch["input_ids"], labels=batch["labels"]).loss


def with_cache(model, batch):
    return model(**batch, use_cache=True).loss


def with_square_mask(model, batch, ahead=0):
    rows, length = batch["input_ids"].shape
    seen = torch.ones(length, length).tril(ahead).bool() & batch["attention_mask"].bool()[:, None, None]
    mask = torch.zeros(rows, 1, length, length, dtype=model.dtype).masked_fill(~seen, torch.finfo(model.dtype).min)
    return model(**{**batch, "attention_mask": mask}).loss


def with_mask_off_by_one(model, batch):
    return with_square_mask(model, batch, ahead=1)


def with_mask_of_floats(model, batch):
    rows, length = batch["input_ids"].shape
    mask = torch.ones(rows, 1, length, length, dtype=model.dtype).tril()
    return model(**{**batch, "attention_mask": mask}).loss
