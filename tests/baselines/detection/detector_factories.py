"""Small detectors with random weights, and drawn frames for them."""

from evaluation.datasets.ego4d_easg.synthetic.scene_drawing import draw_background, draw_scene
from evaluation.datasets.ego4d_easg.synthetic.video_renderer import build_scenes
from evaluation.video.frame_files import FrameLocation


def write_frames(dataset, directory):
    directory.mkdir()
    for clip in dataset.clips:
        background = draw_background(clip.uid, (64, 36))
        for scene in build_scenes(clip):
            for phase, number in enumerate(scene.frame_numbers):
                draw_scene(background, scene, phase).save(
                    directory / FrameLocation(clip.uid, number).file_name
                )
    return directory


def write_detector(directory, architecture="yolos"):
    """Save a detector to `directory`. `d_fine` is the architecture of the default model."""
    import torch
    import transformers

    torch.manual_seed(0)
    if architecture == "yolos":
        config = transformers.YolosConfig(
            hidden_size=16,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=16,
            image_size=[32, 32],
            num_detection_tokens=8,
        )
        processor = transformers.DetrImageProcessor()
    else:
        config = transformers.DFineConfig(num_queries=120, decoder_layers=2)
        processor = transformers.RTDetrImageProcessor()
    transformers.AutoModelForObjectDetection.from_config(config).save_pretrained(directory)
    processor.save_pretrained(directory)
    return str(directory)
