"""Checks the optional dependencies of this package."""

from ..extras import require_extra

VIDEO_MODULE_NAMES = ("av", "PIL")


def require_video_extra(feature: str) -> None:
    """Raise MissingExtraError, naming `feature`, unless the `video` extra is installed."""
    require_extra("video", VIDEO_MODULE_NAMES, feature)
