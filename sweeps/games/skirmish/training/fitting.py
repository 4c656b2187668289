"""Training a net: epochs, early stopping, and a checkpoint after each, from which a CPU goes on as if unbroken."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import torch

from .....agents.model_files import FORMAT, SavedModel
from .....agents.skirmish.relational_net import Shape
from .....sim.errors import InputError
from ....play.progress import progress_bar
from ....store.files import write_whole
from ....store.watch import poll
from .examples import Batch, Examples
from .lessons import Curves, Lesson
from .nets import Net, PaperNet, RelationalNet
from .position_log import TRAINING, VALIDATION

_MOMENTS_PER_STEP = 128
_MOMENTS_PER_PASS = 2048  # where the size of a batch changes nothing but the memory needed
_WEIGHT_DECAY = 0.02
# A search compares the variants of one moment, so errors in their differences count this much extra.
_RIVALRY = 2
# A single rollout can take a wild turn, and squared errors would let a few such labels drown the rest.
_SINGLE_RIVALRY, _SQUARED_BELOW, _RIVALS_SQUARED_BELOW = 4, 0.1, 0.02


def fit(lesson: Lesson, examples: Examples, checkpoint: Path, use_gpu: bool) -> tuple[SavedModel, Curves]:
    """The weights of the epoch that was best on the validation matches, and the RMSE of each epoch."""
    device = "cuda" if use_gpu and torch.cuda.is_available() else "cpu"
    with _own_torch(lesson.seed), progress_bar(lesson.title, lesson.epochs, "epochs") as show:
        net = _new_net(lesson, examples).to(device)
        optimiser = (
            torch.optim.AdamW(net.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
            if lesson.optimiser == "adam"
            else torch.optim.Rprop(net.parameters(), lesson.learning_rate)
        )
        saved: dict[str, Any] = {"format": FORMAT, "curves": {"training": [], "validation": []}}
        if (found := _read(checkpoint, device)).get("format") == FORMAT:
            saved = found
            net.load_state_dict(saved["net"])
            optimiser.load_state_dict(saved["optimiser"])
        curves = saved["curves"]
        errors = curves["validation"]
        while len(errors) < lesson.epochs and not (errors and len(errors) - 1 - np.argmin(errors) >= lesson.patience):
            curves["training"].append(_epoch(net, optimiser, lesson, examples, len(errors)))
            errors.append(_rmse(net, examples))
            if not math.isfinite(errors[-1]):
                raise InputError("training has diverged. Start a new run with a lower `learning_rate`.")
            saved |= {"net": net.state_dict(), "optimiser": optimiser.state_dict()}
            if errors[-1] == min(errors):
                saved["best"] = {name: value.clone() for name, value in saved["net"].items()}
            torch.save(saved, content := io.BytesIO())
            write_whole(checkpoint, content.getvalue())
            show(len(errors))
        net.load_state_dict(saved["best"])
    return net.saved(), curves


def stored_curves(checkpoint: Path) -> Curves | None:
    curves: Curves | None = _read(checkpoint, "cpu").get("curves")
    return curves


def _new_net(lesson: Lesson, examples: Examples) -> Net:
    units = next(examples.chunks(TRAINING, np.random.default_rng(lesson.seed))).units
    net: Net
    if lesson.kind == "relational":
        net = RelationalNet(Shape(lesson.unit_layers, lesson.army_layers, units.shape[1]), units, lesson.is_relative)
    else:
        net = PaperNet(lesson.kind, units)
    if lesson.start:
        net.start_from(lesson.start)
    return net


def _read(checkpoint: Path, device: str) -> dict[str, Any]:
    return dict(torch.load(checkpoint, device, weights_only=True)) if _is_sound(checkpoint) else {}


def _is_sound(checkpoint: Path) -> bool:
    """It is a zip file, whose checksums torch does not look at. Without it, training starts again."""
    try:
        with ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except OSError, BadZipFile:
        return False


@contextmanager
def _own_torch(seed: int) -> Iterator[None]:
    """One thread is the fastest for nets this small, and adds in the same order on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def _epoch(net: Net, optimiser: torch.optim.Optimizer, lesson: Lesson, examples: Examples, epoch: int) -> float:
    """Adam steps after each batch. Rprop follows the sign of the whole gradient, so it steps once."""
    is_adam = lesson.optimiser == "adam"
    # For the same reason Rprop must see the same symmetries in every epoch.
    dice = np.random.default_rng([lesson.seed, epoch if is_adam else 0])
    squares, positions, seen = 0.0, 0, 0
    for batch, moments in _batches(examples, TRAINING, _MOMENTS_PER_STEP if is_adam else _MOMENTS_PER_PASS, dice):
        error = _error(net, batch, dice)
        _loss(error, error - error[net.tensor(batch.first_variant)], lesson).backward()  # type: ignore[no-untyped-call]
        squares, positions = squares + float(error.detach().square().sum()), positions + len(error)
        if is_adam:
            done, seen = (epoch + (seen + moments / 2) / examples.moments) / lesson.epochs, seen + moments
            optimiser.param_groups[0]["lr"] = lesson.learning_rate * min(done * lesson.epochs, 1 - done)
            optimiser.step()
            optimiser.zero_grad()
    if not is_adam:
        optimiser.step()
        optimiser.zero_grad()
    return math.sqrt(squares / positions)


def _loss(errors: torch.Tensor, between_rivals: torch.Tensor, lesson: Lesson) -> torch.Tensor:
    if not lesson.has_single_rollouts:
        return errors.square().mean() + _RIVALRY * between_rivals.square().mean()
    huber = partial(torch.nn.functional.smooth_l1_loss, target=torch.zeros_like(errors))
    return huber(errors, beta=_SQUARED_BELOW) + _SINGLE_RIVALRY * huber(between_rivals, beta=_RIVALS_SQUARED_BELOW)


def _batches(
    examples: Examples, split: int, size: int, dice: np.random.Generator | None = None
) -> Iterator[tuple[Batch, int]]:
    """Each with its number of moments."""
    for chunk in examples.chunks(split, dice):
        order = dice.permutation(chunk.moments) if dice else np.arange(chunk.moments)
        for moments in np.array_split(order, math.ceil(chunk.moments / size)):
            poll()
            yield chunk.batch(moments), len(moments)


def _error(net: Net, batch: Batch, dice: np.random.Generator | None = None) -> torch.Tensor:
    return net.forward(batch, dice) - net.tensor(batch.labels)


def _rmse(net: Net, examples: Examples) -> float:
    squares, positions = 0.0, 0
    with torch.no_grad():
        for batch, _ in _batches(examples, VALIDATION, _MOMENTS_PER_PASS):
            squares, positions = squares + float(_error(net, batch).square().sum()), positions + len(batch.labels)
    return math.sqrt(squares / positions)
