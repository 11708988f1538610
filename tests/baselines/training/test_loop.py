from dataclasses import replace
from pathlib import Path

import pytest

torch = pytest.importorskip("torch", reason="needs the baselines extra")

from baselines.method import MethodError  # noqa: E402
from baselines.registry import METHODS  # noqa: E402
from baselines.runner import build_run_config  # noqa: E402
from baselines.training import devices  # noqa: E402
from baselines.training.loop import TrainingSchedule, load_or_train_model  # noqa: E402

INPUTS = torch.linspace(-1, 1, 16)[:, None]
SCHEDULE = TrainingSchedule(
    epoch_count=30, batch_size=8, learning_rate=0.3, warm_up_fraction=0.1, max_gradient_norm=5
)


@pytest.fixture
def fit_line(tmp_path, monkeypatch):
    """A function that fits y = slope × x and returns (weight, whether it trained)."""
    monkeypatch.setenv("EASG_CACHE", str(tmp_path))

    def fit_line(slope=2.0, schedule=SCHEDULE, stage_index=0, row_count=None, **options):
        batch_sizes = []

        def compute_loss(model, batch):
            batch_sizes.append(len(batch["x"]))
            return (model(batch["x"]) - batch["y"]).square().mean()

        run = build_run_config(METHODS["graph-transformer"], "edge-cls", "val", {"device": "cpu", **options})
        data = {"x": INPUTS[:row_count], "y": slope * INPUTS[:row_count]}
        model = load_or_train_model(
            lambda: torch.nn.Linear(1, 1), data, compute_loss, schedule, run, stage_index
        )
        assert not model.training
        return model.weight.item(), bool(batch_sizes)

    return fit_line


def test_checkpoint_is_reused_until_a_training_input_changes(fit_line):
    weight, was_trained = fit_line()
    assert (weight, was_trained) == (pytest.approx(2, abs=0.2), True)
    assert fit_line() == fit_line(scores="plain") == (weight, False)
    assert fit_line(retrain=True) == (weight, True)
    for overrides in (
        {"slope": 3.0},
        {"seed": 1},
        {"stage_index": 1},
        {"epochs": 2},
        {"schedule": replace(SCHEDULE, epoch_count=1)},
    ):
        assert fit_line(**overrides)[1], overrides


class FileCreatingPayload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_corrupt_or_unsafe_checkpoint_triggers_retraining(fit_line, tmp_path):
    weight, _ = fit_line()
    [path] = tmp_path.glob("checkpoints/*")
    valid_content = path.read_bytes()
    for content in (b"", valid_content[:200], b"not weights"):
        path.write_bytes(content)
        assert fit_line() == (weight, True)
    for content in ({"weight": FileCreatingPayload(tmp_path / "ran")}, {"other": INPUTS}):
        torch.save(content, path)
        assert fit_line() == (weight, True)
    assert not (tmp_path / "ran").exists()


def test_unwritable_cache_does_not_fail_training(fit_line, tmp_path, caplog):
    (tmp_path / "checkpoints").touch()
    assert fit_line()[0] == pytest.approx(2, abs=0.2)
    assert "Cannot save the checkpoint" in caplog.text


def test_failed_training_raises_and_saves_no_checkpoint(fit_line, tmp_path):
    with pytest.raises(MethodError, match="diverged"):
        fit_line(slope=float("nan"))
    with pytest.raises(MethodError, match="no training examples"):
        fit_line(row_count=0)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("gpu_count", "has_mps", "expected_device"), [(2, True, "cuda"), (0, True, "mps"), (0, False, "cpu")]
)
def test_auto_device_prefers_cuda_then_mps_then_cpu(gpu_count, has_mps, expected_device, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu_count > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpu_count)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: has_mps)
    assert (devices.select_device("auto"), devices.select_device("cpu")) == (expected_device, "cpu")
    with pytest.raises(MethodError, match="not on this machine"):
        devices.select_device(f"cuda:{gpu_count}")
    with pytest.raises(MethodError, match="not a device"):
        devices.select_device("gpu")
