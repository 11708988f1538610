"""The tracks that `sample_dataset` and the `site` fixture have data for."""

from evaluation.datasets.ego4d_easg.spec import EGO4D_EASG
from evaluation.tracks import get_dataset_tracks

EGO4D_TRACKS = tuple(track.name for track in get_dataset_tracks(EGO4D_EASG))
