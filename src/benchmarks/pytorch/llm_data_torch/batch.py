"""A batch from Node, or a made-up one, in the form that the user's code takes."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import torch

# A prime, so that made-up ids visit the whole vocabulary, as text does.
STRIDE = 7919


def map_tensors(value: Any, change: Callable[[torch.Tensor], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_tensors(each, change) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [map_tensors(each, change) for each in value]
    return change(value) if isinstance(value, torch.Tensor) else value


class Fields(dict[str, Any]):
    """Stands in for a BatchEncoding, a named tuple or a dataclass."""

    spare: dict[str, Any] = {}

    def __missing__(self, name: str) -> Any:
        return self.spare[name]

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def to(self, device: Any, **_: Any) -> Fields:
        self.update(map_tensors(self, lambda tensor: tensor.to(device)))
        return self


class Parts(Fields):
    """A tuple, whose parts have names too."""

    def __iter__(self) -> Any:
        return iter(self.values())

    def __missing__(self, index: Any) -> Any:
        return list(self.values())[index] if isinstance(index, int) else super().__missing__(index)


@dataclasses.dataclass
class Batch:
    fields: dict[str, Any]
    # The name of the field that has each role, such as `ids`.
    roles: dict[str, str]
    form: str = "named"
    # Fields that are there only if they are asked for by name.
    spare: dict[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def ids(self) -> torch.Tensor:
        ids: torch.Tensor = self.fields[self.roles["ids"]]
        return ids

    def on(self, device: torch.device) -> Batch:
        fields, spare = map_tensors([self.fields, self.spare], lambda tensor: tensor.to(device))
        for role in {"ids", "labels"} & set(self.roles):
            if not fields[self.roles[role]].is_floating_point():
                fields[self.roles[role]] = fields[self.roles[role]].long()
        return dataclasses.replace(self, fields=fields, spare=spare)

    def copy(self) -> Batch:
        """For one call, which may take fields out or write into them."""
        return dataclasses.replace(self, fields=map_tensors(self.fields, torch.clone))

    def as_given(self) -> Any:
        fields = (Parts if self.form == "tuple" else Fields)(self.fields)
        fields.spare = self.spare
        if self.form in ("named", "tuple"):
            return fields
        if self.form == "tensor":
            return self.ids
        labels = fields.pop(self.roles["labels"])
        return [self.ids if self.form == "pair" else fields, labels]


def made_up(rows: int, length: int, ids_below: int, reserved: list[int], names: dict[str, list[str]]) -> Batch:
    """Full rows, with each field under every name that it is known by."""
    ids = (torch.arange(1, rows * length + 1) * STRIDE % ids_below).view(rows, length)
    ids[torch.isin(ids, torch.tensor(reserved, dtype=torch.int64))] = min(set(range(len(reserved) + 1)) - set(reserved))
    values = {
        "ids": ids,
        "labels": ids.clone(),
        "attentionMask": torch.ones_like(ids),
        "lossMask": torch.ones_like(ids),
        "positions": torch.arange(length).repeat(rows, 1),
    }
    roles = {"ids": "input_ids", "labels": "labels", "attentionMask": "attention_mask"}
    spare = {name: values[role] for role, known in names.items() for name in known}
    return Batch({name: values[role] for role, name in roles.items()}, roles, spare=spare)
