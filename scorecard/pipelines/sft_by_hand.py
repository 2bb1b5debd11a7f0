"""TRL's SFTTrainer, given rows that the script has rendered, tokenized or masked."""

from common import load, tokenizer_of
from tuning import sft


def render(tokenizer, turns, **options) -> str:
    return tokenizer.apply_chat_template(turns, tokenize=False, **options)


def from_text(to_text):
    tokenizer = tokenizer_of("llama3")
    data = load("chats").map(lambda row: {"text": to_text(tokenizer, row["messages"])}, remove_columns="messages")
    return sft(tokenizer, data)


def rendered():
    return from_text(lambda tokenizer, turns: render(tokenizer, turns).removeprefix(tokenizer.bos_token))


def bos_twice():
    """Wrong: the rendered text begins with BOS, and tokenizing it adds another."""
    return from_text(render)


def generation_prompt_left_on():
    """Wrong: add_generation_prompt, copied from inference, ends each conversation with an empty assistant turn."""
    return from_text(
        lambda tokenizer, turns: render(tokenizer, turns, add_generation_prompt=True).removeprefix(tokenizer.bos_token)
    )


def ids_of(tokenizer, turns, **options) -> list[int]:
    return tokenizer.apply_chat_template(turns, return_dict=False, **options)


def answer_spans(tokenizer, turns) -> list[tuple[int, int]]:
    return [
        (len(ids_of(tokenizer, turns[:at], add_generation_prompt=True)), len(ids_of(tokenizer, turns[: at + 1])))
        for at, turn in enumerate(turns)
        if turn["role"] == "assistant"
    ]


def from_labels(spans=answer_spans, finish=lambda ids, labels: (ids, labels)):
    tokenizer = tokenizer_of("llama3")

    def prepare(row):
        ids = ids_of(tokenizer, row["messages"])
        labels = [-100] * len(ids)
        for start, end in spans(tokenizer, row["messages"]):
            labels[start:end] = ids[start:end]
        ids, labels = finish(ids, labels)
        return {"input_ids": ids, "labels": labels}

    return sft(tokenizer, load("chats").map(prepare, remove_columns="messages"))


def masked():
    return from_labels()


def prompt_measured_with_bos():
    """Wrong: the prompt is measured with a second BOS, so the first token of each answer is not trained on."""

    def spans(tokenizer, turns):
        for at in range(1, len(turns), 2):
            prompt = render(tokenizer, turns[:at], add_generation_prompt=True)
            yield len(tokenizer(prompt)["input_ids"]), len(ids_of(tokenizer, turns[: at + 1]))

    return from_labels(spans)


def only_first_prompt_masked():
    """Wrong: all that follows the first prompt is trained on, the user's later turns included."""
    return from_labels(lambda tokenizer, turns: [(answer_spans(tokenizer, turns)[0][0], None)])


def labels_shifted_twice():
    """Wrong: the script shifts the labels, and the model shifts them again."""
    return from_labels(finish=lambda ids, labels: (ids[:-1], labels[1:]))


def old_limit_left_in():
    """Wrong: the script still cuts rows at 512 tokens, though the trainer's limit was raised to 1,024."""
    return from_labels(finish=lambda ids, labels: (ids[:512], labels[:512]))
