"""The DatasetSpec of Ego4D-EASG. Modules that scoring does not need are imported on first use."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..base import Credit, DatasetSpec, Licence
from ..presentation import DatasetStatistics
from . import download, source
from .annotations import Dataset
from .explorer import Ego4dEasgExplorer
from .statistics import compute_dataset_statistics

HIDDEN_CLIPS_PER_SCALE = 60
PAPER_CITATION = (
    "Rodin et al., “Action Scene Graphs for Long-Form Understanding of Egocentric Videos”, CVPR 2024"
)
BIBTEX = """@inproceedings{rodin2024action,
  title     = {Action Scene Graphs for Long-Form Understanding of Egocentric Videos},
  author    = {Rodin, Ivan and Furnari, Antonino and Min, Kyle and Tripathi, Subarna and Farinella, \
Giovanni Maria},
  booktitle = {Proceedings of the IEEE/CVF Conference on Computer Vision and Pattern Recognition},
  pages     = {18622--18632},
  year      = {2024}
}"""


class Ego4dEasgSpec(DatasetSpec[Dataset]):
    def read_source(self, directory: Path) -> Dataset:
        self.list_source_files(directory)
        return source.read_source(directory)

    def write_synthetic_source(self, directory: Path, seed: int = 0, scale: int = 1) -> None:
        from .synthetic import write_synthetic_dataset

        write_synthetic_dataset(directory, seed, scale)

    def compute_statistics(self, dataset: Dataset) -> DatasetStatistics:
        return compute_dataset_statistics(dataset)

    def get_download_directory(self) -> Path:
        return download.get_source_cache_directory()

    def download_source(self) -> Path:
        return download.download_source()

    def read_hidden_clips(self, path: Path) -> Mapping[str, Any]:
        from .master_file import read_master_file

        return read_master_file(path)

    def write_synthetic_hidden_clips(self, path: Path, seed: int, scale: int) -> None:
        from .synthetic import write_synthetic_master_file

        write_synthetic_master_file(path, seed, HIDDEN_CLIPS_PER_SCALE * scale)


EGO4D_EASG = Ego4dEasgSpec(
    name="ego4d-easg",
    title="Ego4D-EASG",
    description="Ego4D-EASG describes first-person clips as sequences of action scene graphs, with each "
    "object boxed in three key frames.",
    licence=Licence(
        name="Ego4D",
        url="https://ego4d-data.org/",
        restriction="Ego4D's licence forbids giving its data to third parties",
    ),
    credit=Credit(
        summary="Annotations by Rodin, Furnari, Min, Tripathi and Farinella (CVPR 2024), on video of the "
        "Ego4D consortium.",
        urls_by_title={
            "The authors' code": "https://github.com/fpv-iplab/EASG",
            "Ego4D": "https://ego4d-data.org/",
        },
        bibtex=BIBTEX,
    ),
    training_restriction="Never on this split's labels, nor on Ego4D's narrations and summaries of its "
    "clips, which contain the answers.",
    dataset_type=Dataset,
    source_paths=source.SOURCE_FILE_PATHS,
    source_hint="Name a clone of https://github.com/fpv-iplab/EASG, or use --download.",
    explorer=Ego4dEasgExplorer(),
)
