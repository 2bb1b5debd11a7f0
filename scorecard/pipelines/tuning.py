"""Starts TRL's trainers on a tiny model, and gives the DataLoader that they would train from."""

from common import BATCH, MAX_LENGTH, scratch
from transformers import LlamaConfig, LlamaForCausalLM
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

DEFAULTS = {
    "use_cpu": True,
    "bf16": False,
    "report_to": "none",
    "per_device_train_batch_size": BATCH,
    "max_length": MAX_LENGTH,
}


def model_of(tokenizer):
    return LlamaForCausalLM(LlamaConfig.from_pretrained(tokenizer.name_or_path))


def sft(tokenizer, data, collator=None, formatting_func=None, **options):
    args = SFTConfig(scratch(), **{**DEFAULTS, **options})
    trainer = SFTTrainer(
        model_of(tokenizer), args, collator, data, processing_class=tokenizer, formatting_func=formatting_func
    )
    return trainer.get_train_dataloader()


def dpo(tokenizer, data, **options):
    args = DPOConfig(scratch(), **{**DEFAULTS, **options})
    trainer = DPOTrainer(model_of(tokenizer), model_of(tokenizer), args, train_dataset=data, processing_class=tokenizer)
    return trainer.get_train_dataloader()
