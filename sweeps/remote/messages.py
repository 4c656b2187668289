"""What the caller and the head say to each other. The head's one reply is a marked line in its job's log."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel, TypeAdapter

from ..report.blocks import Answer, Block, Note, Table, Text

REQUEST = "request.json"
REPLY_MARK = "tiltyard-reply: "
_SHOWN: dict[str, type[Block]] = {kind.__name__: kind for kind in (Answer, Table, Text, Note)}


class Request(BaseModel):
    """Sent beside the spec and the user's files. Nothing of the caller's environment goes with it."""

    job: str
    options: dict[str, Any]
    sources: dict[str, str]


def reply(**values: Any) -> None:
    print(f"\n{REPLY_MARK}{json.dumps(values, default=float)}", flush=True)


def encode_summary(blocks: Iterable[Block]) -> list[Any]:
    return [[type(block).__name__, asdict(block)] for block in blocks if type(block) in _SHOWN.values()]


def decode_summary(encoded: list[Any]) -> list[Block]:
    return [TypeAdapter(_SHOWN[kind]).validate_python(values) for kind, values in encoded]
