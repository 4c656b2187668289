"""`--device cuda` where there is no GPU. The rest is in tests/gpu."""

from types import SimpleNamespace

import numba
import pytest
from support import launched

from tiltyard.sim.errors import InputError
from tiltyard.sim.gpu import device


def test_a_machine_without_a_gpu_is_refused(tmp_path):
    with launched("tournament", "--device", "cuda", "--home", tmp_path / "home", CUDA_VISIBLE_DEVICES="") as process:
        out, err = process.communicate()
    assert (process.returncode, out, len(err.splitlines())) == (2, "", 1)
    assert "device: 'cuda' needs an NVIDIA GPU" in err
    assert not (tmp_path / "home").exists()


def test_a_cluster_without_a_gpu_is_refused(home, tiltyard):
    outcome = tiltyard("tournament", "--device", "cuda", "--address", "auto")
    assert outcome.status == 2
    assert "no node of this Ray cluster has one" in outcome.err
    assert not (home / "runs").exists()


def test_a_gpu_that_is_too_old_is_refused(monkeypatch):
    gpus = [SimpleNamespace(id=0, compute_capability=(9, 0)), SimpleNamespace(id=1, compute_capability=(7, 0))]
    monkeypatch.setattr(device, "find_spec", bool)
    monkeypatch.setattr(numba, "cuda", SimpleNamespace(is_available=lambda: True, gpus=gpus), raising=False)
    with pytest.raises(InputError, match=r"7\.5 or higher, and GPU 1 has 7\.0"):
        device.count_gpus()
    gpus.pop()
    assert device.count_gpus() == 1
