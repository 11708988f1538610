"""Encodes images as JPEG files and as videos that browsers play."""

from collections.abc import Iterable
from fractions import Fraction
from io import BytesIO
from pathlib import Path

import av
from PIL.Image import Image

from ..cache import open_atomic

JPEG_QUALITY = 92


def encode_jpeg(image: Image) -> bytes:
    """Return `image` as a JPEG file without EXIF data, comments or a colour profile."""
    pixels = image.convert("RGB")
    pixels.info = {}
    buffer = BytesIO()
    pixels.save(buffer, "JPEG", quality=JPEG_QUALITY)
    return buffer.getvalue()


def write_video(path: Path, images: Iterable[Image], frame_rate: float, preset: str = "veryfast") -> None:
    """Write `images` to `path` as an H.264 MP4 file with `frame_rate` frames per second.

    The size is the first image's, rounded up to even numbers. `preset` is x264's. An image object that is
    repeated consecutively is converted once.
    """
    rate = Fraction(frame_rate).limit_denominator(1001)
    # `faststart` reopens the file by name, to move the index to the front.
    with (
        open_atomic(path) as file,
        av.open(f"file:{file.name}", "w", "mp4", container_options={"movflags": "faststart"}) as container,
    ):
        stream = container.add_stream("libx264", rate, {"preset": preset, "threads": "1"})
        previous_image = None
        for frame_number, image in enumerate(images):
            if previous_image is None:
                stream.cctx.width, stream.cctx.height = (length + length % 2 for length in image.size)
            if image is not previous_image:
                frame = av.VideoFrame.from_image(image).reformat(
                    stream.cctx.width, stream.cctx.height, "yuv420p", threads=1
                )
            frame.pts, frame.time_base, previous_image = frame_number, 1 / rate, image
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
