"""TRL's DPOTrainer."""

from common import SEED, load, tokenizer_of
from trl import apply_chat_template
from tuning import dpo

SIDES = ("chosen", "rejected")


def chat_pairs():
    return dpo(tokenizer_of("qwen"), load("chat-pairs"))


def history_dropped():
    """Wrong: the prompt is cut to its last turn, so the replies answer a conversation that the model cannot see."""
    return dpo(tokenizer_of("qwen"), load("chat-pairs").map(lambda row: {"prompt": row["prompt"][-1:]}))


def rendered_before_the_trainer():
    """Wrong: the pairs are rendered first, so the trainer takes them for plain text and adds a second EOS."""
    tokenizer = tokenizer_of("qwen")
    return dpo(tokenizer, load("chat-pairs").map(lambda row: apply_chat_template(row, tokenizer)))


def flattened_to_strings():
    """Wrong: the turns are flattened to strings, so the chat template is never applied."""
    data = load("chat-pairs").map(lambda row: {key: "".join(f"{t['content']}\n" for t in row[key]) for key in row})
    return dpo(tokenizer_of("qwen"), data)


def start_cut_off():
    """Wrong: a limit lowered to save memory keeps the end of each side, so long pairs lose their prompts."""
    return dpo(tokenizer_of("qwen"), load("chat-pairs"), max_length=256, truncation_mode="keep_end")


def even_pairs():
    return dpo(tokenizer_of("mistral-instruct"), load("chat-pairs"), dataloader_drop_last=True, pad_to_multiple_of=32)


def implicit_prompts():
    return dpo(tokenizer_of("llama3"), load("implicit-pairs"))


def prompt_given_twice():
    """Wrong: a prompt column is added, but both sides still begin with the prompt, which becomes part of the reply."""
    return dpo(tokenizer_of("llama3"), load("implicit-pairs").map(lambda row: {"prompt": row["chosen"][:-1]}))


def second_turn_as_reply():
    """Wrong: the second turn is taken for the reply, so in longer conversations both sides are the same."""
    data = load("implicit-pairs").map(lambda row: {"prompt": row["chosen"][:1], **{s: row[s][1:2] for s in SIDES}})
    return dpo(tokenizer_of("llama3"), data)


def plain_pairs():
    return dpo(tokenizer_of("mistral"), load("pairs"))


def sides_swapped():
    """Wrong: the columns are unpacked by position, in the order of another data set, which swaps the sides."""

    def to_pair(row):
        prompt, rejected, chosen = row.values()
        return {"prompt": prompt, "chosen": chosen, "rejected": rejected}

    return dpo(tokenizer_of("mistral"), load("pairs").map(to_pair))


def column_added_after_shuffle():
    """Wrong: cleaned rejected replies are put back after a shuffle, so each belongs to another prompt."""
    data = load("pairs")
    cleaned = [reply.strip() for reply in data["rejected"]]
    data = data.shuffle(seed=SEED).remove_columns("rejected").add_column("rejected", cleaned)
    return dpo(tokenizer_of("mistral"), data)


def bos_before_replies():
    """Wrong: one helper wraps prompts and replies alike in BOS and EOS, so both stand in the middle of each row."""
    tokenizer = tokenizer_of("mistral")
    data = load("pairs").map(lambda row: {key: tokenizer.bos_token + row[key] + tokenizer.eos_token for key in row})
    return dpo(tokenizer, data)


def only_chosen_cleaned():
    """Wrong: whitespace is tidied in the chosen replies only, so the model learns to avoid line breaks."""
    return dpo(tokenizer_of("mistral"), load("pairs").map(lambda row: {"chosen": " ".join(row["chosen"].split())}))


def trial_slice_left_in():
    """Wrong: a slice from a trial run is still in the name of the split, so only the first 48 pairs are used."""
    return dpo(tokenizer_of("mistral"), load("pairs", split="train[:48]"))
