"""What a look-ahead in `skirmish` needs: small working space, and the rating nets."""

from pathlib import Path

import numpy as np

from ...sim.errors import InputError
from ...sim.foresight import Foresight
from ...sim.grid.cycle import clear
from ...sim.kernel import Record, kernel
from ...sim.match import Bytes
from ..model_files import FILE_NAME, load_model
from . import raters, threat
from .rollouts import ARENA, take_world

_KINDS = [kind for kinds in raters.KINDS.values() for kind in kinds]
_RATING = np.dtype([("snapshot", threat.SNAPSHOT), ("workspace", raters.WORKSPACE)], align=True)


def rating_net(model: str | Path = "relational") -> Bytes:
    """Load a net for a look-ahead's `rate`.

    Args:
        model: `relational`, `paper` or `knn`, or the file or folder of a model that `tiltyard train` has made.

    Returns:
        Its weights, as an array of bytes.

    Raises:
        InputError: The file is missing or damaged, or is another kind of model.

    Example:
        >>> rating_net().dtype
        dtype('uint8')
    """
    path = Path(model) / FILE_NAME if model not in raters.SHIPPED and Path(model).is_dir() else model
    try:
        return np.frombuffer(raters.model_bytes(load_model(str(path), raters.SHIPPED, _KINDS)), np.uint8)
    except InputError as error:
        raise InputError(f"model {str(model)!r}: {error}") from None


@kernel
def resume(sim: Record, state: Record, world: Record, side: int) -> None:
    take_world(sim, world)
    sim.state = state
    clear(sim.orders)


@kernel
def rate(sim: Record, side: int, net: Bytes) -> float:
    """The margin that the net expects the side to end with."""
    if not 0 <= side < 2 or not raters.is_model(net):
        raise ValueError("`rate` takes a side, 0 or 1, and a net from `rating_net`.")
    snapshot = sim.rating.snapshot
    if raters.reads_threats(net) and sim.state.alive[side]:
        threat.tabulate(sim.world, snapshot)
        threat.centre(sim.state, snapshot, side, sim.dice)
    return raters.rate(sim.state, sim.world, snapshot, sim.rating.workspace, side, net)


FORESIGHT = Foresight(resume=resume, scratch=ARENA["scratch"], rate=rate, rating=_RATING)
