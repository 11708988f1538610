"""Reads frame files from a directory or from a hidden board's archive."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from PIL import Image, UnidentifiedImageError

from ..errors import DataError
from .frame_files import HIDDEN_FRAMES_FILE_NAME

BLANK_FRAME_SIZE = (64, 36)


@dataclass(frozen=True)
class FrameStore:
    """The frame files at `path`. Several threads can read at once."""

    path: Path
    readers_by_name: dict[str, Callable[[], bytes]]

    def list_missing_names(self, names: Iterable[str | None]) -> list[str]:
        """Return the distinct `names` without a file, sorted."""
        return sorted({name for name in names if name and name not in self.readers_by_name})

    def require_names(self, names: Iterable[str | None], alternative: str = "") -> None:
        """Raise DataError unless each of `names` has a file. `alternative` is appended to its message."""
        if missing_names := self.list_missing_names(names):
            raise DataError(
                f"Frames missing from {self.path}: {len(missing_names):,}, such as {missing_names[0]}. "
                "Extract them with `easg frames`; for a hidden split, use the board's "
                f"{HIDDEN_FRAMES_FILE_NAME} from `easg download`. {alternative}".strip()
            )

    def read_bytes(self, name: str) -> bytes:
        """Return the content of the file `name`. Raises DataError."""
        self.require_names([name])
        with self._translate_read_errors(name):
            return self.readers_by_name[name]()

    def read_image(self, name: str | None, min_size: tuple[int, int] | None = None) -> Image.Image:
        """Return the file `name` as an RGB image, or a blank image for None. Raises DataError.

        With `min_size`, a JPEG is decoded at the smallest scale that covers it, which is faster.
        """
        if name is None:
            return create_blank_frame()
        with self._translate_read_errors(name):
            return decode_image(self.read_bytes(name), min_size)

    @contextmanager
    def _translate_read_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise DataError(
                f"Cannot read the frame {name} in {self.path}: {error}. "
                "Delete it, and extract or download it again."
            ) from error


@contextmanager
def open_frame_store(path: Path) -> Iterator[FrameStore]:
    """Yield the frames in `path`: a zip archive, or a directory of frames or with HIDDEN_FRAMES_FILE_NAME."""
    readers_by_name: dict[str, Callable[[], bytes]] = {}
    archive_path = path / HIDDEN_FRAMES_FILE_NAME if path.is_dir() else path
    with ExitStack() as stack:
        if archive_path == path or archive_path.is_file():
            try:
                archive = stack.enter_context(ZipFile(archive_path))
            except (OSError, BadZipFile, ValueError, NotImplementedError) as error:
                raise DataError(
                    f"{archive_path} is neither a directory nor a complete zip archive of frames: {error}."
                ) from error
            for name in archive.namelist():
                readers_by_name[PurePosixPath(name).name] = partial(archive.read, name)
        if path.is_dir():
            readers_by_name |= {file_path.name: file_path.read_bytes for file_path in path.iterdir()}
        yield FrameStore(path, readers_by_name)


def decode_image(data: bytes, min_size: tuple[int, int] | None = None) -> Image.Image:
    """Return the JPEG or PNG `data` as an RGB image of at least `min_size`. Raises OSError or ValueError."""
    try:
        with Image.open(BytesIO(data), formats=("JPEG", "PNG")) as image:
            image.draft("RGB", min_size)
            return image.convert("RGB")
    except UnidentifiedImageError as error:
        raise ValueError("it is not a JPEG or PNG image") from error
    except Image.DecompressionBombError as error:
        raise ValueError("it has too many pixels") from error


def create_blank_frame() -> Image.Image:
    """Return the black image that replaces a frame that is invisible or, on request, missing."""
    return Image.new("RGB", BLANK_FRAME_SIZE)
