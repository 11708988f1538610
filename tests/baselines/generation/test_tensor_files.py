"""Reading torch's legacy storage format without `torch.load`."""

import io
import pickle

import pytest

torch = pytest.importorskip("torch", reason="needs the baselines extra")

from baselines.generation.tensor_files import TensorUnpickler, load_tensor_file  # noqa: E402


@pytest.fixture(autouse=True)
def _disable_torch_load(monkeypatch):
    """From torch 2.16, `torch.load(weights_only=True)` rejects the legacy format."""
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("torch.load was called."))


@pytest.fixture
def tensors():
    matrix = torch.arange(12.0).reshape(3, 4)
    return {
        "matrix": matrix,
        "view": matrix.T[1:],
        "empty": torch.zeros(0, 4),
        "scalar": torch.tensor(3),
        "float16": matrix.half(),
        "bfloat16": matrix.bfloat16(),
        "requires_grad": matrix.double().requires_grad_(),
    }


def serialize_legacy(value):
    buffer = io.BytesIO()
    torch.save(value, buffer, _use_new_zipfile_serialization=False)
    return buffer.getvalue()


def test_pickled_tensors_round_trip(tensors):
    loaded = TensorUnpickler(io.BytesIO(pickle.dumps(tensors))).load()
    torch.testing.assert_close(loaded, tensors, rtol=0, atol=0)


def test_legacy_file_round_trips(tensors, tmp_path):
    path = tmp_path / "tensors.pt"
    path.write_bytes(serialize_legacy(tensors))
    torch.testing.assert_close(load_tensor_file(path), tensors, rtol=0, atol=0)


def test_cuda_storage_is_loaded_on_cpu(tmp_path):
    path = tmp_path / "tensor.pt"
    content = serialize_legacy(torch.ones(3))
    cuda_content = content.replace(b"X\x03\x00\x00\x00cpu", b"X\x06\x00\x00\x00cuda:0")
    assert cuda_content != content
    path.write_bytes(cuda_content)
    torch.testing.assert_close(load_tensor_file(path), torch.ones(3))


@pytest.mark.parametrize(("removed_byte_count", "message"), [(1, "truncated"), (3000, "exceeds the file")])
def test_truncated_storage_is_rejected(removed_byte_count, message, tmp_path):
    path = tmp_path / "tensor.pt"
    path.write_bytes(serialize_legacy(torch.ones(1000))[:-removed_byte_count])
    with pytest.raises(pickle.UnpicklingError, match=message):
        load_tensor_file(path)


def test_legacy_payload_with_other_objects_is_rejected(tmp_path):
    path = tmp_path / "object.pt"
    path.write_bytes(serialize_legacy({"path": tmp_path}))
    with pytest.raises(pickle.UnpicklingError, match="only tensors are allowed"):
        load_tensor_file(path)
