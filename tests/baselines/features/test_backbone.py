"""Model directories with tiny random weights, for each kind of output."""

import numpy as np
import pytest

transformers = pytest.importorskip("transformers")

from baselines.features.backbone import Backbone  # noqa: E402
from baselines.method import MethodError  # noqa: E402

TRANSFORMER_SIZES = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
VISION_SIZES = TRANSFORMER_SIZES | {"image_size": 32, "patch_size": 16}
MODEL_FACTORIES = {
    "dinov2": lambda: transformers.Dinov2Model(transformers.Dinov2Config(**VISION_SIZES)),
    "classifier-without-pooler": lambda: transformers.ViTForImageClassification(
        transformers.ViTConfig(**VISION_SIZES)
    ),
    "convolutional": lambda: transformers.ResNetForImageClassification(
        transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    ),
    "image-text": lambda: transformers.CLIPModel(
        transformers.CLIPConfig(text_config=TRANSFORMER_SIZES, vision_config=VISION_SIZES)
    ),
}


def save_model(model, directory):
    model.save_pretrained(directory)
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(directory)
    return str(directory)


@pytest.mark.parametrize("name", MODEL_FACTORIES)
def test_vectors_are_reproducible_at_any_image_size(tmp_path, name):
    directory = save_model(MODEL_FACTORIES[name](), tmp_path)
    images = np.random.default_rng(0).integers(0, 256, (3, 48, 48, 3), np.uint8)
    first, second, native = (Backbone(directory, "cpu", size) for size in (48, 48, None))

    vectors = first.embed_images(images)

    assert vectors.shape == (3, 16)
    assert not np.allclose(vectors[0], vectors[1])
    assert np.allclose(vectors[1:], second.embed_images(images[1:]), atol=1e-5)
    assert native.image_size == 32
    assert first.checksum == second.checksum != native.checksum


def test_preprocessing_matches_the_image_processor(tmp_path):
    model = MODEL_FACTORIES["dinov2"]().eval()
    directory = save_model(model, tmp_path)
    images = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), np.uint8)
    inputs = transformers.AutoImageProcessor.from_pretrained(directory)(list(images), return_tensors="pt")

    expected = model(**inputs).pooler_output.detach().numpy()

    assert np.allclose(Backbone(directory, "cpu").embed_images(images), expected, atol=1e-4)


def test_checksum_identifies_weights_and_not_directory(tmp_path):
    model, other_model = MODEL_FACTORIES["dinov2"](), MODEL_FACTORIES["dinov2"]()
    first, copy, other = (
        Backbone(save_model(saved_model, tmp_path / name), "cpu").checksum
        for name, saved_model in (("first", model), ("copy", model), ("other", other_model))
    )
    assert first == copy != other


def test_unusable_models_name_the_cause(tmp_path):
    (tmp_path / "empty").mkdir()
    save_model(transformers.BertModel(transformers.BertConfig(**TRANSFORMER_SIZES)), tmp_path / "text")
    for name in ("incomplete", "truncated"):
        save_model(MODEL_FACTORIES["dinov2"](), tmp_path / name)
    transformers.Dinov2Config(**VISION_SIZES | {"num_hidden_layers": 2}).save_pretrained(
        tmp_path / "incomplete"
    )
    (tmp_path / "truncated" / "model.safetensors").write_bytes(b"truncated")

    for name, message in {
        "absent": "is not a directory",
        "empty": "Cannot load the model",
        "truncated": "Cannot load the model",
        "incomplete": r"lacks \d+ weights",
        "text": "cannot encode one image",
    }.items():
        with pytest.raises(MethodError, match=message):
            Backbone(str(tmp_path / name), "cpu")
