"""The DataLoaders of real trainers and collators. Importing them is slow, so one call serves many set-ups."""

import json
import tempfile
from pathlib import Path

import datasets
import torch
import transformers
import trl
from torch.utils.data import DataLoader, IterableDataset


def batches(plan):
    """Yields the batches of each set-up in the JSON file `plan`, with its name under `setup`."""
    datasets.disable_progress_bars()
    transformers.logging.set_verbosity_error()
    tokenizers = {}
    for name, setup in json.loads(Path(plan).read_text(encoding="utf-8")).items():
        folder = setup["tokenizer"]
        if folder not in tokenizers:
            # AutoTokenizer would replace the file's pre-tokenizer with that of the class.
            tokenizers[folder] = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
        tokenizer = tokenizers[folder]
        tokenizer.pad_token = setup.get("pad", tokenizer.eos_token)
        if "template" in setup:
            tokenizer.chat_template = Path(setup["template"]).read_text(encoding="utf-8")
        for batch in LOADERS[setup["loader"]](tokenizer, setup["rows"], setup.get("options", {})):
            yield {**batch, "setup": name}


def from_trainer(trainer, config, architecture=transformers.LlamaForCausalLM):
    def load(tokenizer, rows, options):
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        model = architecture(transformers.LlamaConfig(vocab_size=len(tokenizer), num_labels=1, **sizes))
        reference = {"ref_model": architecture(model.config)} if trainer in (trl.DPOTrainer, trl.KTOTrainer) else {}
        with tempfile.TemporaryDirectory() as folder:
            args = config(
                folder,
                use_cpu=True,
                bf16=False,
                report_to="none",
                per_device_train_batch_size=4,
                train_sampling_strategy="sequential",
                **options,
            )
            data = datasets.Dataset.from_list(rows)
            made = trainer(model, args=args, train_dataset=data, processing_class=tokenizer, **reference)
            yield from made.get_train_dataloader()

    return load


def encode(tokenizer, rows):
    return [{"input_ids": tokenizer(row["text"] + tokenizer.eos_token)["input_ids"]} for row in rows]


def flattening(tokenizer, rows, options):
    return DataLoader(encode(tokenizer, rows), 4, collate_fn=transformers.DataCollatorWithFlattening(**options))


def language_modeling(tokenizer, rows, _options):
    collator = transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False)
    return DataLoader(encode(tokenizer, rows), 4, collate_fn=collator)


class Stream(IterableDataset):
    def __init__(self, tokenizer, rows, split=False, shift=False):
        ids = torch.tensor([token for row in encode(tokenizer, rows) for token in row["input_ids"]])
        self.windows = ids.unfold(0, 65, 64)[:24]
        self.split = split
        self.shift = shift

    def __iter__(self):
        worker = torch.utils.data.get_worker_info()
        for window in self.windows[worker.id :: worker.num_workers] if self.split else self.windows:
            yield {"input_ids": window[:-1], "labels": window[1:] if self.shift else window[:-1]}


def stream(tokenizer, rows, options):
    return DataLoader(Stream(tokenizer, rows, **options), 4, num_workers=2)


LOADERS = {
    "sft": from_trainer(trl.SFTTrainer, trl.SFTConfig),
    "dpo": from_trainer(trl.DPOTrainer, trl.DPOConfig),
    "kto": from_trainer(trl.KTOTrainer, trl.KTOConfig),
    "reward": from_trainer(trl.RewardTrainer, trl.RewardConfig, transformers.LlamaForSequenceClassification),
    "flattening": flattening,
    "language_modeling": language_modeling,
    "stream": stream,
}
