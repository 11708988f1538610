"""Stacked training, on the CPU and on a CUDA GPU if there is one."""

import logging
from dataclasses import replace
from itertools import count

import pytest

torch = pytest.importorskip("torch", reason="needs the baselines extra")

from baselines.registry import METHODS  # noqa: E402
from baselines.runner import build_run_config  # noqa: E402
from baselines.training import loop  # noqa: E402
from baselines.training.layers import SharedDropout, compute_cross_entropy  # noqa: E402

SCHEDULE = loop.TrainingSchedule(6, 8, 0.05, weight_decay=0.1, warm_up_fraction=0.2, max_gradient_norm=0.2)
INPUTS = torch.randn(20, 4, generator=torch.Generator().manual_seed(0))
DATA = {"inputs": INPUTS, "labels": INPUTS[:, :3].argmax(1)}


@pytest.fixture(params=["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
def run(request, tmp_path, monkeypatch):
    monkeypatch.setenv("EASG_CACHE", str(tmp_path))
    return build_run_config(METHODS["graph-transformer"], "edge-cls", "val", {"device": request.param})


def build_network(dropout_rate=0.3):
    layers = torch.nn.Linear(4, 16), torch.nn.Tanh(), SharedDropout(dropout_rate), torch.nn.Linear(16, 3)
    return torch.nn.Sequential(*layers)


def compute_loss(network, batch):
    return compute_cross_entropy(network(batch["inputs"]), batch["labels"]).mean()


def train_weights(run, **options):
    run = replace(run, options=run.options | options)
    return loop.load_or_train_ensemble(build_network, DATA, compute_loss, SCHEDULE, run, 3).weights.detach()


@pytest.mark.parametrize("member_count", [1, 3])
def test_each_member_equals_a_network_trained_alone_with_torch_adamw(run, member_count):
    schedule = replace(SCHEDULE, batch_size=len(INPUTS))
    networks = []

    def build_recorded_network():
        network = build_network(0)
        networks.append(build_network(0))
        networks[-1].load_state_dict(network.state_dict())
        return network

    ensemble = loop.load_or_train_ensemble(
        build_recorded_network, DATA, compute_loss, schedule, run, member_count
    )
    assert len(networks) == member_count
    for member_index, network in enumerate(networks):
        optimizer = torch.optim.AdamW(network.parameters(), weight_decay=schedule.weight_decay)
        for step in range(schedule.epoch_count):
            learning_rate = schedule.compute_learning_rate((step + 0.5) / schedule.epoch_count)
            optimizer.param_groups[0]["lr"] = learning_rate
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(INPUTS), DATA["labels"]).backward()
            assert torch.nn.utils.clip_grad_norm_(network.parameters(), 0.2) > 0.2 or step
            optimizer.step()
        outputs = ensemble.build_member(member_index)(INPUTS.to(run.device)).cpu()
        tolerance = 1e-4 if run.device == "cpu" else 2e-2  # CUDA multiplies in TF32.
        torch.testing.assert_close(outputs, network(INPUTS), atol=tolerance, rtol=0)


def test_weights_depend_only_on_the_seed_and_the_member(run):
    weights = train_weights(run)
    torch.rand(5, device=run.device)
    assert torch.equal(weights, train_weights(run, retrain=True))
    assert not torch.equal(weights, train_weights(run, seed=1))
    assert len(weights.unique(dim=0)) == 3


@pytest.mark.parametrize("completed_epoch_count", [1, 5])
def test_interrupted_run_resumes_with_identical_weights(run, completed_epoch_count, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    expected_weights = train_weights(run)

    def interrupt_epochs(epochs, *_):
        epoch_numbers = count()
        for epoch in epochs:
            if next(epoch_numbers) == completed_epoch_count:
                raise KeyboardInterrupt
            yield epoch

    with monkeypatch.context() as patch:
        patch.setattr(loop, "MIN_CHECKPOINT_INTERVAL_SECONDS", 0)
        patch.setattr(loop, "track_progress", interrupt_epochs)
        with pytest.raises(KeyboardInterrupt):
            train_weights(run, retrain=True)
    assert torch.equal(train_weights(run), expected_weights)
    assert f"Resuming after epoch {completed_epoch_count} of 6" in caplog.text


def test_loss_that_copies_from_the_host_still_trains(run):
    def compute_scaled_loss(network, batch):
        return compute_loss(network, batch) * torch.tensor([1.0], device=run.device).sum()

    ensemble = loop.load_or_train_ensemble(build_network, DATA, compute_scaled_loss, SCHEDULE, run, 3)
    torch.testing.assert_close(ensemble.weights.detach(), train_weights(run, retrain=True))


def test_training_restores_global_torch_settings(run):
    def read_settings():
        return torch.get_deterministic_debug_mode(), torch.backends.cuda.matmul.fp32_precision

    settings = read_settings()
    train_weights(run)
    assert read_settings() == settings


def test_checkpoint_of_one_network_from_an_earlier_release_is_left_intact(run, tmp_path):
    path = tmp_path / "checkpoints" / f"graph-transformer-edge-cls-{'0' * 20}.pt"
    path.parent.mkdir()
    torch.save(build_network().state_dict(), path)
    content = path.read_bytes()
    assert torch.equal(train_weights(run), train_weights(run, retrain=True))
    assert path.read_bytes() == content
