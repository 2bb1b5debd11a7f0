"""TRL's SFTTrainer, left to tokenize and mask the rows."""

import json

from common import MAX_LENGTH, SEED, load, tokenizer_of
from datasets import Dataset, concatenate_datasets, interleave_datasets
from transformers import DataCollatorForLanguageModeling, DataCollatorForSeq2Seq, DataCollatorWithFlattening
from tuning import sft


def edit_turns(data, edit):
    return data.map(lambda row: {"messages": edit(row["messages"])}, remove_columns="messages")


def padded():
    return sft(tokenizer_of("qwen"), load("chats"))


def first_exchange_only():
    """Wrong: it takes each conversation to be one question and one answer, so later turns are lost."""
    return sft(tokenizer_of("qwen"), edit_turns(load("chats"), lambda turns: turns[:2]))


def tutorial_format():
    """Wrong: a formatting function from a tutorial replaces the chat template that the model is served with."""

    def as_text(row):
        return "\n\n".join(f"### {turn['role'].title()}:\n{turn['content']}" for turn in row["messages"])

    return sft(tokenizer_of("qwen"), load("chats").map(lambda row: {"text": as_text(row)}, remove_columns="messages"))


def limit_in_characters():
    """Wrong: the filter for overlong rows counts characters against a limit in tokens, and drops rows that fit."""
    data = load("chats").filter(lambda row: sum(len(turn["content"]) for turn in row["messages"]) <= MAX_LENGTH)
    return sft(tokenizer_of("qwen"), data)


def assistant_only():
    return sft(tokenizer_of("qwen"), load("chats"), assistant_only_loss=True)


def wrong_loss_option():
    """Wrong: completion_only_loss does nothing for rows of messages, so the user's turns are trained on too."""
    return sft(tokenizer_of("qwen"), load("chats"), completion_only_loss=True)


def left_padded():
    tokenizer = tokenizer_of("qwen", padding_side="left")
    return sft(tokenizer, load("chats"), DataCollatorForSeq2Seq(tokenizer), assistant_only_loss=True)


def labels_padded_with_pad():
    """Wrong: labels are padded with the pad token in place of -100, so the padding is trained on."""
    tokenizer = tokenizer_of("qwen", padding_side="left")
    collator = DataCollatorForSeq2Seq(tokenizer, label_pad_token_id=tokenizer.pad_token_id)
    return sft(tokenizer, load("chats"), collator, assistant_only_loss=True)


def padding_free():
    return sft(tokenizer_of("qwen"), load("chats"), assistant_only_loss=True, padding_free=True, max_length=None)


def flattened_without_positions():
    """Wrong: rows are flattened with no position ids, so each conversation attends to those before it."""
    collator = DataCollatorWithFlattening(return_position_ids=False)
    return sft(tokenizer_of("qwen"), load("chats"), collator, assistant_only_loss=True, max_length=None)


def packed():
    return sft(tokenizer_of("qwen"), load("chats"), assistant_only_loss=True, packing=True)


def packed_and_split():
    return sft(tokenizer_of("qwen"), load("chats"), packing=True, packing_strategy="bfd_split", max_length=256)


def packing_cuts_rows():
    """Wrong: the default packing strategy is expected to split long rows, but it throws their ends away."""
    return sft(tokenizer_of("qwen"), load("chats"), packing=True, max_length=256)


def wrapped():
    return sft(tokenizer_of("qwen"), load("chats"), packing=True, packing_strategy="wrapped", max_length=256)


def even_batches():
    options = {"dataloader_drop_last": True, "pad_to_multiple_of": 64, "dataloader_num_workers": 2}
    return sft(tokenizer_of("mistral-instruct"), load("chats"), **options)


def system_prompts():
    return sft(tokenizer_of("llama3"), load("instructions"))


def system_turns_filtered():
    """Wrong: a filter written for a model without a system role still removes the system prompts."""
    data = edit_turns(load("instructions"), lambda turns: [turn for turn in turns if turn["role"] != "system"])
    return sft(tokenizer_of("llama3"), data)


def collator_masks_eos():
    """Wrong: the collator masks every pad token, and the pad token is EOS, so the model never learns to stop."""
    tokenizer = tokenizer_of("llama3")
    data = load("instructions").map(lambda row: tokenizer.apply_chat_template(row["messages"]))
    collator = DataCollatorForLanguageModeling(tokenizer, mlm=False)
    return sft(tokenizer, data, collator, dataset_kwargs={"skip_prepare_dataset": True})


def tool_calls():
    return sft(tokenizer_of("qwen"), load("tools"), assistant_only_loss=True)


def tools_column_dropped():
    """Wrong: only the messages column is kept, so the model learns to call tools that it was never shown."""
    return sft(tokenizer_of("qwen"), load("tools").select_columns("messages"), assistant_only_loss=True)


def arguments_filled_with_nulls():
    """Wrong: Dataset.from_list gives every call and tool the keys of all the others, filled with null."""
    with open("data/tools.jsonl", encoding="utf-8") as file:
        data = Dataset.from_list([json.loads(line) for line in file])
    return sft(tokenizer_of("qwen"), data, assistant_only_loss=True)


def arguments_encoded_twice():
    """Wrong: arguments are made JSON strings as OpenAI's API has them, and the template encodes them again."""

    def for_openai(turns):
        for call in turns[-1]["tool_calls"]:
            call["function"]["arguments"] = json.dumps(call["function"]["arguments"])
        return turns

    return sft(tokenizer_of("qwen"), edit_turns(load("tools"), for_openai), assistant_only_loss=True)


def reasoning():
    return sft(tokenizer_of("qwen3"), load("reasoning"), assistant_only_loss=True)


def turns_rebuilt_without_reasoning():
    """Wrong: turns are rebuilt from role and content alone, so the model is trained on empty reasoning."""
    data = edit_turns(load("reasoning"), lambda turns: [{"role": t["role"], "content": t["content"]} for t in turns])
    return sft(tokenizer_of("qwen3"), data, assistant_only_loss=True)


def last_turns():
    return sft(tokenizer_of("llama3"), load("last-turns"))


def completions():
    return sft(tokenizer_of("mistral"), load("completions"))


def prompts_stripped():
    """Wrong: stripping each field removes the line break after the prompt, so the answer runs into it."""
    return sft(tokenizer_of("mistral"), load("completions").map(lambda row: {key: row[key].strip() for key in row}))


def korean_text():
    return sft(tokenizer_of("polyglot"), load("korean"), packing=True)


def read_as_latin1():
    """Wrong: a UTF-8 file is opened as Latin-1, which never fails, and garbles all of the Korean."""
    with open("data/korean.jsonl", encoding="latin-1") as file:
        data = Dataset.from_list([json.loads(line) for line in file])
    return sft(tokenizer_of("polyglot"), data, packing=True)


def several_files():
    return sft(tokenizer_of("qwen"), concatenate_datasets([load("chats"), load("instructions")]))


def mix_stops_early():
    """Wrong: interleave_datasets stops when the first file runs out, and much of the other is never used."""
    data = interleave_datasets([load("chats"), load("instructions")], probabilities=[0.7, 0.3], seed=SEED)
    return sft(tokenizer_of("qwen"), data)
