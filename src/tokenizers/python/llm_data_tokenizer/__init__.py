"""The calls that Node makes of a tokenizer in Python. protocol.ts has their types."""

from __future__ import annotations

import array
import json
import time
from collections.abc import Callable, Sequence
from typing import Any

from llm_data_bridge.frames import Refusal

from .libraries import adapt

to_tensor = None


class Served:
    def __init__(self, target: Any, request: dict[str, Any]) -> None:
        pretrained = request.get("pretrained")
        if pretrained:
            made = target.from_pretrained(pretrained.pop("name"), **{**pretrained, **request["args"]})
        else:
            made = target(**request["args"]) if callable(target) and not is_instance(target) else target
        adapter = adapt(made)
        if adapter is None:
            raise Refusal("tokenizer", type(made).__name__)
        self.adapter = adapter

    def describe(self) -> str:
        return json.dumps(self.adapter.describe())

    def encode(self, texts: list[str], special: bool, back: bool) -> dict[str, Any]:
        start = time.perf_counter()
        try:
            lists = self.adapter.encode(texts, special)
            seconds = time.perf_counter() - start
            ids = array.array("I")
            for each in lists:
                ids.extend(each)
        except Exception as error:
            return first_failure(
                "encode", texts, lambda text: array.array("I", self.adapter.encode([text], special)[0]), error
            )
        try:
            decoded = [self.adapter.decode(list(each)) for each in lists] if back else []
        except Exception as error:
            return first_failure("decode", lists, self.adapter.decode, error)
        return {
            "ids": ids.tobytes(),
            "lengths": [len(each) for each in lists],
            "changed": [{"index": i, "text": text} for i, text in enumerate(decoded) if text != texts[i]],
            "milliseconds": seconds * 1000,
        }

    def decode(self, ids: list[int]) -> dict[str, Any]:
        try:
            return {"text": self.adapter.decode(ids)}
        except Exception as error:
            return failure("decode", 0, error)

    def prompt(self, conversation: dict[str, Any]) -> list[int] | str:
        try:
            return self.adapter.prompt(
                conversation["messages"], conversation.get("tools"), conversation.get("variables", {})
            )
        except Exception as error:
            return f"{type(error).__name__}: {error}"


def is_instance(target: Any) -> bool:
    """A tokenizer that the file has made already may be callable too."""
    return not isinstance(target, type) and adapt(target) is not None


def failure(function: str, index: int, error: Exception) -> dict[str, Any]:
    return {"failed": function, "index": index, "detail": f"{type(error).__name__}: {error}"[:500]}


def first_failure(
    function: str, items: Sequence[Any], call: Callable[[Any], object], whole: Exception
) -> dict[str, Any]:
    for index, item in enumerate(items):
        try:
            call(item)
        except Exception as error:
            return failure(function, index, error)
    return failure(function, 0, whole)
