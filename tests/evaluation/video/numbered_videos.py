"""Videos whose frames carry their number in the pixels."""

from fractions import Fraction
from random import Random

import av
import numpy as np

BIT_COUNT, BIT_WIDTH, HEIGHT = 10, 16, 48
WIDTH = BIT_COUNT * BIT_WIDTH


def draw_frame_number(frame_number):
    """Return an RGB array with one stripe per bit in the top half, and a moving gradient below."""
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    pixels[: HEIGHT // 2] = np.repeat(frame_number >> np.arange(BIT_COUNT) & 1, BIT_WIDTH)[:, None] * 255
    pixels[HEIGHT // 2 :, :, 0] = (np.arange(WIDTH) + 2 * frame_number) % 256
    return pixels


def parse_frame_number(image):
    stripes = np.asarray(image)[HEIGHT // 4, BIT_WIDTH // 2 :: BIT_WIDTH, 1]
    return int((stripes > 127) @ (1 << np.arange(BIT_COUNT)))


def write_numbered_video(
    path,
    frame_count=70,
    *,
    codec="libx264",
    options=None,
    start_milliseconds=0,
    is_variable_rate=False,
    container_options=None,
    configure_stream=None,
):
    """Write 25 frames per second, by default with B-frames and a key frame every 24 frames."""
    if options is None:
        options = {"x264-params": "keyint=24:scenecut=0:bframes=3:b-adapt=0"}
    rng, timestamp = Random(0), start_milliseconds
    with av.open(f"file:{path}", "w", container_options=container_options) as container:
        stream = container.add_stream(codec, 25, options, width=WIDTH, height=HEIGHT)
        if is_variable_rate:
            stream.cctx.time_base = Fraction(1, 1000)
        if configure_stream:
            configure_stream(stream)
        for frame_number in range(frame_count):
            frame = av.VideoFrame.from_ndarray(draw_frame_number(frame_number))
            frame.pts, frame.time_base = timestamp, Fraction(1, 1000)
            container.mux(stream.encode(frame))
            timestamp += rng.choice((10, 40, 300)) if is_variable_rate else 40
        container.mux(stream.encode())
    return path
