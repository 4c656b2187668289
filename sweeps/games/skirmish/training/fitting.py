"""Training a net: epochs, early stopping, and a checkpoint after each from which it goes on as if unbroken."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import torch

from .....agents.model_files import SavedModel
from .....sim.errors import InputError
from ....play.progress import progress_bar
from ....store.run import Run
from ....store.watch import poll
from ..specs import TrainSpec
from .examples import Batch, Examples
from .nets import Net, PaperNet, RelationalNet

CHECKPOINT = "checkpoint.pt"
_MOMENTS_PER_STEP = 128
_MOMENTS_PER_PASS = 2048  # where the size of a batch changes nothing but the memory needed
_WEIGHT_DECAY = 0.02
# A search compares the variants of one moment, so errors in their differences count this much extra.
_RIVALRY = 2


def fit(
    run: Run, spec: TrainSpec, training: Examples, validation: Examples, use_gpu: bool
) -> tuple[SavedModel, dict[str, list[float]]]:
    """The weights of the epoch that was best on the validation matches, and the RMSE of each epoch."""
    assert spec.epochs
    device = "cuda" if use_gpu and torch.cuda.is_available() else "cpu"
    with _own_torch(spec.seed), progress_bar("Training", spec.epochs, "epochs") as show:
        net = (RelationalNet if spec.kind == "relational" else PaperNet)(training.units).to(device)
        optimiser = (
            torch.optim.AdamW(net.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
            if spec.optimiser == "adam"
            else torch.optim.Rprop(net.parameters(), spec.learning_rate)
        )
        saved: dict[str, Any] = {"curves": {"training": [], "validation": []}}
        if _is_sound(run.folder / CHECKPOINT):
            saved = torch.load(run.folder / CHECKPOINT, device, weights_only=True)
            net.load_state_dict(saved["net"])
            optimiser.load_state_dict(saved["optimiser"])
        curves = saved["curves"]
        errors = curves["validation"]
        while len(errors) < spec.epochs and not (errors and len(errors) - 1 - np.argmin(errors) >= spec.patience):
            curves["training"].append(_epoch(net, optimiser, spec, training, len(errors)))
            errors.append(_rmse(net, validation))
            if not math.isfinite(errors[-1]):
                raise InputError("training has diverged. Start a new run with a lower `learning_rate`.")
            saved |= {"net": net.state_dict(), "optimiser": optimiser.state_dict()}
            if errors[-1] == min(errors):
                saved["best"] = {name: value.clone() for name, value in saved["net"].items()}
            torch.save(saved, content := io.BytesIO())
            run.write(CHECKPOINT, content.getvalue())
            show(len(errors))
        net.load_state_dict(saved["best"])
    return net.saved(), curves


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


def _epoch(net: Net, optimiser: torch.optim.Optimizer, spec: TrainSpec, training: Examples, epoch: int) -> float:
    """Adam steps after each batch. Rprop follows the sign of the whole gradient, so it steps once."""
    assert spec.epochs
    is_adam = spec.optimiser == "adam"
    # For the same reason Rprop must see the same symmetries in every epoch.
    dice = np.random.default_rng([spec.seed, epoch if is_adam else 0])
    steps = math.ceil(training.moments / (_MOMENTS_PER_STEP if is_adam else _MOMENTS_PER_PASS))
    squares = 0.0
    for step, moments in enumerate(np.array_split(dice.permutation(training.moments), steps)):
        poll()
        batch = training.batch(moments)
        error = _error(net, batch, dice)
        rivalry = (error - error[net.tensor(batch.first_variant)]).square().mean()
        (error.square().mean() + _RIVALRY * rivalry).backward()  # type: ignore[no-untyped-call]
        squares += float(error.detach().square().sum())
        if is_adam:
            done = (epoch + (step + 0.5) / steps) / spec.epochs
            optimiser.param_groups[0]["lr"] = spec.learning_rate * min(done * spec.epochs, 1 - done)
        if is_adam or step == steps - 1:
            optimiser.step()
            optimiser.zero_grad()
    return math.sqrt(squares / len(training.labels))


def _error(net: Net, batch: Batch, dice: np.random.Generator | None = None) -> torch.Tensor:
    return net.forward(batch, dice) - net.tensor(batch.labels)


def _rmse(net: Net, examples: Examples) -> float:
    passes = np.array_split(np.arange(examples.moments), math.ceil(examples.moments / _MOMENTS_PER_PASS))
    with torch.no_grad():
        squares = sum(float(_error(net, examples.batch(moments)).square().sum()) for moments in passes)
    return math.sqrt(squares / len(examples.labels))
