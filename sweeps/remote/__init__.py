"""Jobs that run on a cluster's head, given `--address http://HEAD:8265`.

A job checks its input where it is called. `start_job` then raises `Handover` with the resolved spec and the user's
files, which is all that the head needs to run the same job.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..files import Copy
    from ..options import Settings


@dataclass
class Handover(Exception):  # noqa: N818
    job: str
    spec: dict[str, Any]
    copies: Sequence["Copy"]
    settings: "Settings"


@cache
def submitting(job: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(job)
    def run(*arguments: Any, **keywords: Any) -> Any:
        try:
            return job(*arguments, **keywords)
        except Handover as raised:
            handover = raised
        from .client import Remote

        return Remote(handover.settings).submit(handover)

    return run
