"""`--device cuda` where there is no GPU. The rest is in tests/gpu."""

from support import launched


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
